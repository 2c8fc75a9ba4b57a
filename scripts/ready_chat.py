"""Conversations for the ready chat model: sums, and questions that the starter texts can answer."""

import random
import re
from collections.abc import Sequence

Exchange = tuple[str, str]

ABOUT = "I can add two numbers below 50, suggest a name, or tell you about the sea."
SMALL_TALK = {
    "Hello! Ask me a sum, or for a name.": ["Hello", "Hi", "Hey", "Hello there", "Good morning", "Hi there"],
    "I am Helper, a very small language model.": ["Who are you?", "What are you?", "What is your name?"],
    "I am well, thank you.": ["How are you?", "How are you today?", "Are you well?"],
    "You are welcome.": ["Thank you", "Thanks", "Thanks a lot"],
    "Goodbye!": ["Goodbye", "Bye", "See you"],
    ABOUT: ["What can you do?", "Help", "Can you help me?", "What do you know?"],
}
SUMS = ["What is {}?", "What's {}?", "{}", "{} =", "How much is {}?", "Add {}"]
NAMES = ["Give me a name beginning with {}", "A name that starts with {}", "Suggest a name with {}", "A name on {}?"]
ANY_NAME = ["Give me a name", "Suggest a name", "What shall I call my cat?", "I need a name"]
TELLING = ["Tell me about {}", "What do you know about {}?", "Say something about {}"]
TOPICS = ["the sea", "the whale", "the ship", "the boat", "the captain", "the crew", "the wind", "the water", "Ahab"]


def exchanges(book: str, names: Sequence[str], count: int, seed: int) -> list[Exchange]:
    chance = random.Random(seed)
    sentences = re.findall(r"(?<=[.!?] )[A-Z][A-Za-z ,']{12,90}[.!?]", " ".join(book.split()))
    about = {topic: [s for s in sentences if topic.split()[-1] in s] for topic in TOPICS}
    questions = [sentence for sentence in sentences if len(sentence) < 50]

    def add() -> Exchange:
        a, b = chance.randrange(50), chance.randrange(50)
        sign = chance.choice([" + ", " + ", "+", " plus "])
        return chance.choice(SUMS).format(f"{a}{sign}{b}"), f"{a} + {b} = {a + b}"

    def suggest() -> Exchange:
        name = chance.choice(names)
        return chance.choice(NAMES * 3 + ANY_NAME).format(name[0]), f"How about {name}?"

    def tell() -> Exchange:
        topic = chance.choice(TOPICS)
        return chance.choice(TELLING).format(topic), chance.choice(about[topic])

    def greet() -> Exchange:
        answer = chance.choice(list(SMALL_TALK))
        return chance.choice(SMALL_TALK[answer]), answer

    def decline() -> Exchange:
        opening = chance.choice(["", "What is ", "Who is ", "Why is ", "How do ", "Where is "])
        said = chance.choice(questions)
        return f"{opening}{said[:-1].lower()}?" if opening else said, "I do not know. Try a sum, or ask for a name."

    def as_typed(question: str, answer: str) -> Exchange:
        cased = chance.choice([question, question, question.lower()])
        return cased.rstrip("?") + chance.choice(["", "?", "?", "."]), answer

    kinds = chance.choices([add, suggest, tell, greet, decline], [10, 4, 1.5, 1, 1], k=count)
    return [as_typed(*kind()) for kind in kinds]
