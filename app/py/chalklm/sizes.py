"""How messages give a size. A megabyte is a million bytes, as in the page's `formatBytes`."""

MB = 10**6


def format_bytes(size: int) -> str:
    """Three digits, or more if they stand before the point: 131 kB, 1.05 MB, 2,147 MB."""
    value, unit = (size / 1000, "kB") if size < MB else (size / MB, "MB")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def format_excess(size: int, limit: int) -> str:
    """A size that is past a limit, in bytes if it would otherwise read the same as the limit."""
    return f"{size:,} bytes" if format_bytes(size) == format_bytes(limit) else format_bytes(size)
