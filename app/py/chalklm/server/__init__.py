"""The web server: the page, datasets, checkpoints and classes. The browser never loads this."""
