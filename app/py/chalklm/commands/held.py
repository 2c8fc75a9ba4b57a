"""The model in hand, with what belongs to it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Self

from chalklm.backends import Backend
from chalklm.files.adapters import SavedAdapter
from chalklm.files.checkpoint import Checkpoint, Run, Sample, Source
from chalklm.generation import Generator
from chalklm.models import Adapter, LanguageModel, make_model, source_of
from chalklm.models.code import NeedsConsentError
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
    before: Held | None = None  # as it was before its latest fine-tuning
    _generator: Generator | None = None

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, run_code: bool = False, file: str = "This model") -> Self:
        if checkpoint.code is not None and not run_code:
            raise NeedsConsentError(file, checkpoint.code)
        model = make_model(checkpoint.config, checkpoint.code)
        model.write_weights(checkpoint.weights)
        for adapter in checkpoint.adapters:
            adapter.add_to(model)
        held = cls(model, checkpoint.tokeniser, checkpoint.name, extras=checkpoint.extras)
        if run := checkpoint.run:
            held.saved_run, held.source, held.samples = run, run.source.name, list(run.samples)
        return held

    async def to_checkpoint(self) -> Checkpoint:
        """Safe to call while the model trains."""
        if trainer := self.trainer:
            async with trainer.paused():
                checkpoint, state = await self._model_alone(), await trainer.save_state()
            source = Source(self.source, trainer.corpus.fingerprint)
            return replace(checkpoint, run=Run(trainer.settings, source, state, list(self.samples)))
        return replace(await self._model_alone(), run=self.saved_run)

    async def _model_alone(self) -> Checkpoint:
        model, weights = self.model, await self.model.read_weights()
        adapters = [await SavedAdapter.of(model, name) for name in model.adapters]
        return Checkpoint(
            model.config,
            self.tokeniser,
            weights,
            self.name,
            None,
            self.extras,
            adapters,
            source_of(model),
        )

    def without_run(self) -> Self:
        return replace(self, trainer=None, saved_run=None, samples=[], _generator=None)

    @property
    def has_own_run(self) -> bool:
        """Not if it came with no run, or with another tool's."""
        return bool(self.trainer or (self.saved_run and self.saved_run.source.fingerprint))

    def trained_adapter(self) -> Adapter | None:
        """The one that the run trains."""
        if self.trainer:
            return self.trainer.plans.adapter
        adapters = self.model.adapters
        name = self.saved_run.state.record.get("adapter", adapters.attached) if self.saved_run else None
        return adapters.get(name) if isinstance(name, str) else None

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
        if self.before:
            self.before.close()
