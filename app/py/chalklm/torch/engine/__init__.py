"""Notes a program's calls, and turns those that it has not met before into a graph of `chalklm.ops`.

A loop makes the same calls at every step. Noting one costs a look-up, and only a new list of them is expanded,
differentiated and compiled. Start reading at values.py, then running.py.
"""
