"""Benchmarks: ChalkLM, the peer and PyTorch side by side in one run. See docs/internals/benchmarks.md."""
