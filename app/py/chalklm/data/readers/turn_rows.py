"""Tables and JSON Lines with one turn a row: which rows make a conversation, and in what order."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from chalklm.data.readers.conversations import ROLES, WORD_KEYS, Record, role_name

SPEAKER_KEYS = ("role", "from", "speaker", "sender")
GROUP = re.compile(r"(conv(ersation|o)?|dialog(ue)?|thread|chat|session|message_tree)([ _-]?(id|no|number))?")
ORDER = re.compile(r"turn([ _-]?(id|no|number|index|idx))?|order|position")


@dataclass(frozen=True)
class TurnColumns:
    role: str
    words: str
    group: str | None  # the same for the turns of one conversation
    order: str | None

    @property
    def used(self) -> set[str]:
        return {self.role, self.words, self.group or "", self.order or "", "message_id", "parent_id"}


def turn_columns(sample: list[Record], names: list[str]) -> TurnColumns | None:
    """None unless most rows name a role, since a column of that name may also be a person's job."""
    role = next((name for name in SPEAKER_KEYS if name in names), None)
    said = next((name for name in (*WORD_KEYS, "utterance") if name in names), None)
    if role is None or said is None:
        return None
    roles = [ROLES.get(role_name(record.get(role))) for record in sample]
    if roles.count(None) > len(roles) / 3 or ("assistant" not in roles and (role, said) != ("role", "content")):
        return None
    others = [name for name in names if name not in (role, said)]
    group = next(filter(GROUP.fullmatch, others), None) or next((n for n in others if _groups(sample, n)), None)
    return TurnColumns(role, said, group, next(filter(ORDER.fullmatch, others), None))


class Gathered:
    """Takes rows, and then gives each conversation as a list of turns."""

    def __init__(self, columns: TurnColumns) -> None:
        self.columns, self.key, self.last_role = columns, "", ""
        self.groups: dict[str, list[Record]] = {}
        self.other_replies = 0

    def add(self, row: Record) -> None:
        role = role_name(row.get(self.columns.role))
        if self.columns.group:  # an empty cell, as under a merged one, goes on with the conversation above
            self.key = self.key if row.get(self.columns.group) in (None, "") else str(row[self.columns.group])
        elif role == "system" != self.last_role:
            self.key = str(len(self.groups))
        self.groups.setdefault(self.key, []).append(row)
        self.last_role = role

    def __iter__(self) -> Iterator[list[dict[str, Any]]]:
        order = self.columns.order
        for key in list(self.groups):
            rows = self.groups.pop(key)
            if any(row.get("parent_id") for row in rows):
                rows = self._first_replies(rows)
            elif order and self.columns.group and all(str(row.get(order)).isdecimal() for row in rows):
                rows.sort(key=lambda row: float(row[order]))
            yield [{"role": row.get(self.columns.role) or "?", "content": row.get(self.columns.words)} for row in rows]

    def _first_replies(self, rows: list[Record]) -> list[Record]:
        """Of a tree in which a message can have several replies, as Open Assistant's."""
        first_reply = {str(row.get("parent_id")): row for row in reversed(rows)}
        path = [next((row for row in rows if not row.get("parent_id")), rows[0])]
        while reply := first_reply.pop(str(path[-1].get("message_id", path[-1].get("id", ""))), None):
            path.append(reply)
        self.other_replies += max(len(rows) - len(path), 0)
        return path


def _groups(sample: list[Record], name: str) -> bool:
    """Whether a column's values come in runs, each once, and each longer than a row."""
    runs = [(value, len(list(rows))) for value, rows in groupby(str(record.get(name)) for record in sample)]
    return len(dict(runs)) == len(runs) > 1 and all(length > 1 for _, length in runs[:-1])
