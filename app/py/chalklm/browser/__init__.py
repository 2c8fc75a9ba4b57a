"""The entry point inside Pyodide."""
