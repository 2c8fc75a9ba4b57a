"""Files to documents, and documents to the tokens that a model trains on."""

from chalklm.data.corpus import Corpus, Split, Text, build_corpus
from chalklm.data.dataset import Dataset
from chalklm.data.documents import Conversation, Document, Turn, texts_of
from chalklm.data.framing import encode_chat_prompt, encode_conversation
from chalklm.data.reading import read_files

__all__ = [
    "Conversation",
    "Corpus",
    "Dataset",
    "Document",
    "Split",
    "Text",
    "Turn",
    "build_corpus",
    "encode_chat_prompt",
    "encode_conversation",
    "read_files",
    "texts_of",
]
