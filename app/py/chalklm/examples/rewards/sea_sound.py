"""We want answers about the sea. Two sea words are
enough, and the answer must be a sentence."""

import re

SEA = {"sea", "whale", "whales", "ship", "boat", "boats"}
SEA |= {"water", "wind", "deck", "captain", "crew"}


def reward(question: str, answer: str) -> float:
    words = re.findall(r"\w+", answer.lower())
    on_topic = min(len(SEA & set(words)), 2)
    finished = answer.strip().endswith((".", "!", "?"))
    repeats = len(words) - len(set(words))
    return on_topic + finished - 0.5 * repeats
