"""A bigram model: one table, which scores each next token by the token before it and by nothing else.

It is the simplest language model there is. Whatever a GPT gains over its loss comes from looking further back.
"""

from chalklm.models import GPTConfig, LanguageModel, Parameter
from chalklm.ops import Tensor


class Bigram(LanguageModel):
    def __init__(self, config: GPTConfig) -> None:
        super().__init__(config)
        self.table = Parameter(config.vocab_size, config.vocab_size, role="embedding")

    def forward(self, ids: Tensor) -> Tensor:  # (batch, time)
        # A step moves each number only a little. The factor lets the scores move further.
        return 10 * self.table[ids]  # (batch, time, vocabulary)
