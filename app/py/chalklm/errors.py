"""The error that users are meant to read."""


class ChalkError(Exception):
    """Something the user can mend. The message is one line: the cause, then the way out."""
