"""We want answers about the sea, so each sea word
earns a point. What could go wrong?"""

import re

SEA = {"sea", "whale", "whales", "ship", "boat", "boats"}
SEA |= {"water", "wind", "deck", "captain", "crew"}


def reward(question: str, answer: str) -> float:
    words = re.findall(r"\w+", answer.lower())
    return sum(word in SEA for word in words)
