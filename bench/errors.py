"""The error that ends a run or a suite with one line."""


class BenchError(Exception):
    """Something that the benchmarks need is missing."""
