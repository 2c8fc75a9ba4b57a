"""Train a small GPT, look inside it, and change its Python."""
