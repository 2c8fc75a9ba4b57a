"""A point for being exactly right. The questions must
come with their answers, as those of a task do."""


def reward(question: str, answer: str, expected: str) -> float:
    return 1.0 if answer.strip() == expected.strip() else 0.0
