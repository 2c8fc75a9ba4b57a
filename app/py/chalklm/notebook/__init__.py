"""Runs a notebook's cells, with stand-ins for the libraries that draw. The page fetches it on first use."""
