"""Min-p sampling (Nguyen and others, 2024): a token is dropped if it is far less likely than the likeliest.

A sure model keeps few tokens and an unsure one many, so the text holds together at a high temperature. Try 2 in Talk.
Training is unchanged: what a loop file leaves out is as in the original.
"""

from chalklm.ops import Tensor, softmax, where

MIN_P = 0.1  # of the highest probability


def probabilities(logits: Tensor, temperature: Tensor) -> Tensor:  # (vocabulary,)
    plain = softmax(logits / temperature)
    kept = where(plain >= MIN_P * plain.max(), plain, 0.0)
    return kept / kept.sum()
