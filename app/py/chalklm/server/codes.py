"""Secrets, and the hashes that are stored in their place."""

import hashlib
import re
import secrets

LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # none that reads like another from the back of a room


def new_id() -> str:
    return secrets.token_hex(16)


def new_token() -> str:
    return secrets.token_hex(20)


def new_join_code() -> str:
    return _letters(6)


def new_personal_code() -> str:
    return "-".join(_letters(4) for _ in range(3))


def hash_token(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def hash_code(typed: str) -> str:
    """A code is short, so its hash is slow. It has no salt of its own, since the code is looked up by it."""
    return hashlib.pbkdf2_hmac("sha256", re.sub(r"\W", "", typed.upper()).encode(), b"chalklm", 10_000).hex()


def _letters(count: int) -> str:
    return "".join(secrets.choice(LETTERS) for _ in range(count))
