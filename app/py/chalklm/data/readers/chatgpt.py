"""ChatGPT's conversations.json, in which each conversation is a tree: an edit or a second try starts a branch."""

import re
from collections.abc import Iterator
from typing import Any

from chalklm.data.damage import parsing
from chalklm.data.dataset import Dataset, OtherFormat, ReadOptions, Source, tidy
from chalklm.data.documents import Turn
from chalklm.data.readers.chat_json import Entry, parsing_export
from chalklm.data.readers.chats import PLACEHOLDERS
from chalklm.data.readers.conversations import ROLES, words
from chalklm.jobs import Job, Step

CITATION = re.compile(" ?(?:\ue200[^\ue200\ue201]*+\ue201|【\\d+[:†][^【】]*+】)|[\ue203-\ue206]")


def read(text: str, source: Source, options: ReadOptions, dataset: Dataset) -> Job[None]:
    whole = yield from parsing_export(text, source)
    listed = whole.get("conversations", [whole]) if isinstance(whole, dict) else whole
    trees = [tree for tree in listed if _is_tree(tree)] if isinstance(listed, list) else []
    if not trees:
        raise OtherFormat
    with parsing(source, "ChatGPT export"):
        for index, tree in enumerate(trees):
            shown = _branch(tree)
            for other in filter(None, (node.get("message") for node in tree["mapping"].values())):
                dataset.leave_out(source, "messages that were edited or tried again", example=_said(other))
            if turns := tuple(_turns(shown, source, dataset)):
                dataset.add(source, turns)
            yield Step("reading", index / len(trees))


def _is_tree(value: Any) -> bool:
    nodes = value.get("mapping") if isinstance(value, dict) else None
    return isinstance(nodes, dict) and any(isinstance(node, dict) and "message" in node for node in nodes.values())


def _branch(tree: Entry) -> list[Entry]:
    """The messages that the user last saw, which it takes out of the tree."""
    nodes, messages = tree["mapping"], []
    at = tree.get("current_node") if tree.get("current_node") in nodes else next(reversed(nodes))
    while node := nodes.pop(at, None):
        messages.append(node.get("message"))
        at = node.get("parent")
    return list(filter(None, reversed(messages)))


def _turns(messages: list[Entry], source: Source, dataset: Dataset) -> Iterator[Turn]:
    for message in messages:
        role, said, kind = message["author"]["role"], _said(message), message["content"].get("content_type", "text")
        hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
        if role not in ROLES or hidden or message.get("recipient") not in (None, "all") or not kind.endswith("text"):
            dataset.leave_out(source, "hidden messages, thoughts and the work of tools", example=said)
        elif said:
            yield Turn(ROLES[role], tidy(said))
        elif role != "system":
            dataset.leave_out(source, PLACEHOLDERS)


def _said(message: Entry) -> str:
    return CITATION.sub("", words(message["content"])).strip()
