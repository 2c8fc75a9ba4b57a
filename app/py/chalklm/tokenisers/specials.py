"""The ten ids that stand for no text, and the ways in which they frame a model's data."""

from typing import Literal

SPECIALS = (
    "<eos>",
    "<bos>",
    "<unk>",
    "<pad>",
    "<|user_start|>",
    "<|user_end|>",
    "<|assistant_start|>",
    "<|assistant_end|>",
    "<|system_start|>",
    "<|system_end|>",
)
EOS, BOS, UNKNOWN, PAD = range(4)
FIRST_ORDINARY = len(SPECIALS)

Role = Literal["user", "assistant", "system"]
TURN_IDS: dict[Role, tuple[int, int]] = {"user": (4, 5), "assistant": (6, 7), "system": (8, 9)}

# "text" is one whole text with no specials. "documents" puts each between <bos> and <eos>.
# "conversations" also puts each turn between its role's two ids.
Framing = Literal["text", "documents", "conversations"]
STOP_IDS: dict[Framing, tuple[int, ...]] = {
    "text": (),
    "documents": (EOS,),
    "conversations": (EOS, TURN_IDS["assistant"][1]),
}
