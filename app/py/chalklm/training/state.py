"""All that a run consists of, and the part of it that a checkpoint holds beside the model."""

import secrets
from dataclasses import astuple, dataclass, field
from typing import Any

from chalklm.data import Corpus
from chalklm.errors import ChalkError
from chalklm.graph import Array, Variable
from chalklm.models import Adapter, LanguageModel, with_adapter
from chalklm.ops import State, read_all
from chalklm.records import MismatchError, from_json, known_fields, to_json
from chalklm.tokenisers import Tokeniser
from chalklm.training.batches import Batches
from chalklm.training.history import Curve, History, Sample
from chalklm.training.loop import Loop, Method
from chalklm.training.reward import Reward
from chalklm.training.settings import TrainSettings
from chalklm.training.step import FIRST_LOG_SCALE, Layout


@dataclass(frozen=True)
class Source:
    """Which text a run learns from."""

    name: str
    fingerprint: str  # empty for another tool's run, which goes on with any text


@dataclass(frozen=True)
class _StoredLayout:
    half: bool
    recompute: bool
    parts: int  # micro-batches


@dataclass(frozen=True)
class _Record:
    """As run.json has it."""

    step: int
    position: int  # windows drawn
    seconds: float
    history: dict[str, Any]
    loss_scale_level: float = FIRST_LOG_SCALE
    layout: _StoredLayout | None = None
    kernels: dict[str, Any] = field(default_factory=dict)
    best_windows: int | None = None
    validation_share: float = 0.1
    figures: dict[str, Curve] = field(default_factory=dict)
    method: Method | None = None


@dataclass(frozen=True)
class Saved:
    """With the weights, all that training needs to go on as if it had never stopped."""

    settings: TrainSettings
    source: Source
    samples: list[Sample]
    arrays: dict[str, Array]
    record: dict[str, Any]  # JSON

    def checked(self) -> tuple[_Record, History]:
        """Raises ValueError with the cause."""
        record = known_fields(_Record, self.record, "the run")
        history = History.from_json(record.history)
        counts = (
            record.position,
            record.seconds,
            record.best_windows or 0,
            record.layout.parts - 1 if record.layout else 0,
        )
        sound = all(0 <= count < 2**48 for count in counts) and abs(record.loss_scale_level) <= 100
        if not sound or len(history.losses) != record.step:
            raise MismatchError("the counts in run.json are impossible")
        return record, history


@dataclass(eq=False)
class RunState:
    model: LanguageModel
    base_tokeniser: Tokeniser  # an adapter may have one of its own, with more tokens or another framing
    name: str = "model"
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    parent: str | None = None  # the id of the run that it was fine-tuned from
    origin: dict[str, Any] | None = None  # the choices that it was started with
    loop: Loop = field(default_factory=Loop)
    extras: dict[str, bytes] = field(default_factory=dict)  # other members of its checkpoint, kept as they are
    private: bool = False  # whether it has learnt from other people's messages
    # A model that came with no training has none of the rest yet.
    settings: TrainSettings = field(default_factory=TrainSettings)
    source: Source | None = None
    corpus: Corpus | None = None  # None until a restored run is given its text again
    validation_share: float = 0.1
    adapter: Adapter | None = None  # the one that it trains; None is the model's own weights
    history: History = field(default_factory=History)
    samples: list[Sample] = field(default_factory=list)
    seconds: float = 0.0
    skipped: int = 0  # windows of the text that no step has drawn
    kept: dict[str, Variable] = field(default_factory=dict)  # the States of the optimiser and the loop, by name
    log_scale: State = field(default_factory=lambda: State((), FIRST_LOG_SCALE))
    layout: Layout | None = None
    kernels: dict[str, Any] = field(default_factory=dict)  # the back end's choices, which affect rounding
    best_windows: int | None = None  # that each candidate for the best weights is scored on

    @property
    def window(self) -> int:
        return self.settings.window_for(self.model.config)

    def trained_model(self) -> LanguageModel:
        return with_adapter(self.model, self.adapter)

    @property
    def tokeniser(self) -> Tokeniser:
        return self.tokeniser_of(self.model.adapters.active)

    def trained_tokeniser(self) -> Tokeniser:
        return self.tokeniser_of(self.adapter)

    def tokeniser_of(self, adapter: Adapter | None) -> Tokeniser:
        return adapter.tokeniser if adapter and isinstance(adapter.tokeniser, Tokeniser) else self.base_tokeniser

    def need_corpus(self) -> Corpus:
        if self.corpus is None:
            raise ChalkError("This model's training text is not here. Choose that text, or fine-tune it on another.")
        return self.corpus

    def need_prediction(self) -> None:
        if not self.loop.predicts:
            raise ChalkError(
                "This shows how a model learns to predict a text, and this run learns from preferences or a reward. "
                "Train a model, or fine-tune it on examples, to see it."
            )

    def batches(self, skip: int = 0) -> Batches:
        settings = self.settings
        self.need_prediction()
        return Batches(
            self.need_corpus().train, self.window, settings.batch, settings.seed, self.skipped + skip * settings.batch
        )

    def keep(self, name: str, state: State) -> State:
        """The state, which from now on is the run's of that name, and holds what that one held."""
        if self.kept.setdefault(name, state.variable).shape != state.shape:
            raise ChalkError("The saved optimiser does not fit this model and its settings. Start a new run instead.")
        state.variable = self.kept[name]
        return state

    async def saved(self) -> Saved | None:
        """No step may be on its way."""
        if self.source is None:
            return None
        step, layout = len(self.history.losses), self.layout
        record = {
            "step": step,
            "position": self.skipped + step * self.settings.batch,
            "seconds": self.seconds,
            "loss_scale_level": float(await self.log_scale.read()),
            "layout": layout and vars(_StoredLayout(*astuple(layout))),
            "kernels": self.kernels,
            "adapter": next((name for name, each in self.model.adapters.items() if each is self.adapter), None),
            "best_windows": self.best_windows,
            "validation_share": self.validation_share,
            "history": self.history.to_json(),
            "figures": to_json(self.history.figures),
            "method": self.loop.method,
        }
        arrays = dict(zip(self.kept, await read_all(self.kept.values()), strict=True))
        return Saved(self.settings, self.source, list(self.samples), arrays, record)

    def restore(self, saved: Saved) -> None:
        """Changes nothing if the record is damaged."""
        adapters = self.model.adapters
        try:
            record, self.history = saved.checked()
            trained = from_json(str | None, saved.record.get("adapter", adapters.attached), "the adapter")
        except ValueError:
            raise ChalkError("The record of this training run is damaged. Start a new run instead.") from None
        self.settings, self.source, self.samples = saved.settings, saved.source, list(saved.samples)
        self.history.figures, self.adapter = record.figures, adapters.get(trained or "")
        self.seconds, self.skipped = record.seconds, record.position - record.step * saved.settings.batch
        self.kernels, self.best_windows, self.validation_share = (
            record.kernels,
            record.best_windows,
            record.validation_share,
        )
        if record.method != self.loop.method:
            reward = (self.loop.reward or Reward(None)) if record.method == "reinforce" else None
            self.loop = Loop(self.loop.source, record.method, reward)
        self.layout = Layout(*astuple(record.layout)) if record.layout else None
        self.log_scale.write(record.loss_scale_level)
        self.kept = {name: Variable(array.shape) for name, array in saved.arrays.items()}
        for name, array in saved.arrays.items():
            self.kept[name].write(array)
