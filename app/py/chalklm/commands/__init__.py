"""The one command layer, for the page, the command line and scripts.

A feature is a module here. Its `@command` functions take a Session first, and the page calls them as
"module.function". Its `@event` dataclasses are what it tells the session's listeners. After changing either,
run `python scripts/protocol.py`, which writes the page's types from the annotations.
"""
