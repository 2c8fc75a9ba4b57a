"""The two files that a model is exported with. They are copied, and never imported here: they need the real PyTorch."""
