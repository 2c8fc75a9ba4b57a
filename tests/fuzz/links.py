"""Links with odd parameters. No address in them is ever fetched."""

import dataclasses
from urllib.parse import quote

from chalklm.models import GPTConfig
from chalklm.training import TrainSettings
from tests.fuzz.mutations import NUMBERS, TEXTS, mutate_bytes

SETTINGS = [field.name for kind in (GPTConfig, TrainSettings) for field in dataclasses.fields(kind)]
CHOICES = ["preset", "recipe", "tokeniser", "vocabulary"]
WORDS = ["true", "false", "True", "null", "mini", "v1", "v2", "char", "bpe", "rope", "learned", "none", "gelu", "layer"]
WORDS += ["adamw", "muon", "mixed", "quiet", "blocks.*", "head,embedding", ",", "constructor", "toString"]
SPELLINGS = [
    "0x10",
    "1e1",
    "1,5",
    "1 000",
    "1_0",
    "+2",
    "٣",
    "Infinity",
    "1e999",
    "0.9",
    "0.95",
    "4",
    "8",
    "16",
    "1e-12",
]
HOSTS = ["models.invalid", "[2001:db8::1]", "[", "[:]", "a:b@c.invalid", "a.invalid:99999", "℀.invalid", "", "\\", "?"]
PATHS = ["", "/", "/m.zip", "/config.json", "/%", "/%ff%00", "/a%0Ab.zip", "/..", "/a b", "/?a=/", "#/", "/m.zip?x=1"]
SMALL = "preset=mini&width=8&context=8&batch=2"


def address(chance):
    start = chance.choice(["https://", "https://", "HTTP://", "", "//", "file://", "javascript:", "huggingface.co/"])
    text = start + chance.choice([*HOSTS, "owner/name", "owner/name/tree/v1"]) + chance.choice(PATHS)
    return text if chance.random() < 0.7 else mutate_bytes(chance, text.encode()).decode("utf-8", "ignore")


def odd_parameter(chance, name):
    value = address(chance) if name == "model" else chance.choice(chance.choice([NUMBERS, TEXTS, WORDS, SPELLINGS]))
    return f"{name}={quote(str(value), errors='surrogatepass')}" + "%" * (chance.random() < 0.03)


def odd_query(chance):
    """The first of two parameters with one name counts, so the small model's come last."""
    names = chance.choices(SETTINGS + CHOICES * 2 + ["model"] * 8, k=chance.choice([1, 1, 2, 3]))
    return "&".join([*(odd_parameter(chance, name) for name in names), SMALL])
