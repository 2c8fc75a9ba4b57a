"""The functions of `torch` and the methods of its tensors, a family a file. Importing one adds them."""
