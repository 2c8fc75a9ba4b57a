"""The engine against PyTorch. The same cases serve the tests, on every back end, and the `check` suite."""
