"""Code that runs in the browser, in the worker of the page, where it may import chalklm."""
