"""The model in hand, with what belongs to it."""

from dataclasses import dataclass, field
from typing import Self

from chalklm.backends import Backend
from chalklm.files.checkpoint import Checkpoint, Run, Sample, Source
from chalklm.generation import Generator
from chalklm.models import GPT, LanguageModel
from chalklm.tokenisers import Tokeniser
from chalklm.training import History, Trainer


@dataclass
class Held:
    model: LanguageModel
    tokeniser: Tokeniser
    name: str
    trainer: Trainer | None = None
    source: str = ""  # the name of the text that the trainer reads
    saved_run: Run | None = None  # from a checkpoint, until its text is here and a trainer takes it up
    samples: list[Sample] = field(default_factory=list)
    extras: dict[str, bytes] = field(default_factory=dict)
    requires: list[str] = field(default_factory=list)
    _generator: Generator | None = None

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint) -> Self:
        model = GPT(checkpoint.config)
        model.write_weights(checkpoint.weights)
        held = cls(model, checkpoint.tokeniser, checkpoint.name, extras=checkpoint.extras, requires=checkpoint.requires)
        if run := checkpoint.run:
            held.saved_run, held.source, held.samples = run, run.source.name, list(run.samples)
        return held

    async def to_checkpoint(self) -> Checkpoint:
        """Safe to call while the model trains."""
        if trainer := self.trainer:
            async with trainer.paused():
                weights, state = await self.model.read_weights(), await trainer.save_state()
            source = Source(self.source, trainer.corpus.fingerprint)
            run: Run | None = Run(trainer.settings, source, state, list(self.samples))
        else:
            weights, run = await self.model.read_weights(), self.saved_run
        return Checkpoint(self.model.config, self.tokeniser, weights, self.name, run, self.extras, self.requires)

    def history(self) -> History:
        if self.trainer:
            return self.trainer.history
        return History.from_json(self.saved_run.state.record["history"]) if self.saved_run else History()

    def generator(self, backend: Backend) -> Generator:
        if self._generator is None or self._generator.backend is not backend:
            self._generator = Generator(self.model, backend, self.tokeniser.allowed())
        return self._generator

    def close(self) -> None:
        """Gives back the device's working memory. The model can still be used."""
        if self.trainer:
            self.trainer.close()
        if self._generator:
            self._generator.close()
