"""The Run: the only thing that starts, continues and fine-tunes training, in the page and outside it."""

import contextlib
import copy
import math
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from chalklm.backends import Backend
from chalklm.backends.numpy import HOST
from chalklm.data import Corpus, Text
from chalklm.errors import ChalkError
from chalklm.generation import Generator
from chalklm.models import grow_vocabulary
from chalklm.models.module import count_parameters
from chalklm.ops import graph_of
from chalklm.training.driver import Driver
from chalklm.training.exchanges import Exchanges
from chalklm.training.fitting import with_advice
from chalklm.training.history import Progress, Score
from chalklm.training.reference import keep_reference
from chalklm.training.reward import Reward
from chalklm.training.rewinding import Rewinder
from chalklm.training.settings import TrainSettings
from chalklm.training.state import RunState, Saved, Source
from chalklm.training.step import Fit, NoRoomError
from chalklm.training.stepping import next_step
from chalklm.training.tuning import Request, Tuning, prepare_tuning, tuning_settings


@dataclass(eq=False)
class Run(RunState):
    """A model with all that belongs to it. One that came from elsewhere is a run with no steps yet."""

    backend: Backend = HOST  # it may be changed between two stretches of training
    before: "Run | None" = None  # as it was before its latest fine-tuning
    stopping: bool = False
    _driver: Driver | None = field(default=None, init=False)
    _rewinder: Rewinder | None = field(default=None, init=False)
    _generator: Generator | None = field(default=None, init=False)

    def begin(self, text: Text, corpus: Corpus, settings: TrainSettings) -> Self:
        """Sets it on a text, to train the attached adapter or else the model's own weights."""
        self.settings, self.corpus, self.source = settings, corpus, Source(text.name, corpus.fingerprint)
        self.validation_share = 0.1 if isinstance(text.validation, list) else text.validation
        self.private |= text.private
        self.adapter = self.model.adapters.active
        return self

    def initialise(self) -> Self:
        """Gives a new model its first weights, unless it is plainly too large to train."""
        if 12 * count_parameters(self.model) > self.backend.memory_limit:
            self.estimate()
        self.model.initialise(self.settings.seed)
        return self

    async def finetuned(self, text: Text, request: Request, reward: Callable[..., Any] | None = None) -> "Run":
        """A new run on a copy of the model, which shares the weights that stay frozen.

        `reward` is a function from a script, in place of the request's file.
        """
        loop = request.loop_after(self.loop, reward)
        model, tokeniser, corpus, settings = await prepare_tuning(self.model, self.base_tokeniser, text, request)
        tuned = Run(model, tokeniser, self.name, parent=self.id, loop=loop, extras=self.extras, backend=self.backend)
        tuned.private = self.private
        tuned.before = replace(self, before=None)
        tuned.begin(text, corpus, settings)
        if not loop.predicts:
            await keep_reference(tuned)
        return tuned

    async def grown(self, size: int) -> "Run":
        """A new run of the same model, with room for so many tokens."""
        model = await grow_vocabulary(self.model, size, self.base_tokeniser.size)
        loop = self.loop.bequeathed()
        return Run(model, self.base_tokeniser, self.name, parent=self.id, loop=loop, private=self.private)

    def untrained(self) -> "Run":
        """The model alone, once the record of its training no longer holds."""
        kept = ("model", "base_tokeniser", "name", "id", "parent", "extras", "private", "backend", "before")
        return Run(loop=self.loop.bequeathed(), **{name: getattr(self, name) for name in kept})

    @property
    def has_own_text(self) -> bool:
        """Not if it came with no training, or with another tool's."""
        return bool(self.source and self.source.fingerprint)

    def give_text(self, text: Text, changes: Mapping[str, Any] | None = None) -> None:
        """A run takes the text that it was on, and no other. One that has none takes any, and `changes` too."""
        if self.source is None or not self.source.fingerprint:
            usual = tuning_settings(self.model, Tuning("lora" if self.model.adapters.active else "full"))
            settings = (self.settings if self.source else usual).changed(changes or {})
            self.skipped += self.step * (self.settings.batch - settings.batch)
            self.begin(text, text.corpus(self.tokeniser, settings.window_for(self.model.config)), settings)
            self.before = None  # it may share the weights that are about to change
            return
        text = text if isinstance(text.validation, list) else text._replace(validation=self.validation_share)
        tokeniser = self.trained_tokeniser()
        for dropping in (False, True):  # a fine-tuning may have dropped the characters that it had no token for
            with contextlib.suppress(ChalkError):
                known = text.known_to(tokeniser) if dropping else text
                if self.loop.predicts:
                    corpus = known.corpus(copy.copy(tokeniser), self.window)
                else:
                    corpus = Exchanges.of(known.documents, tokeniser)
                if corpus.fingerprint == self.source.fingerprint:
                    self.corpus = corpus
                    return
        raise ChalkError(f"This run was on another text, {self.source.name!r:.60}. Choose that text to go on.")

    def give_reward(self, function: Callable[..., Any]) -> None:
        """To a run whose reward was a function, which its checkpoint could not hold."""
        if self.loop.reward is None or self.loop.reward.source is not None:
            raise ChalkError("A run keeps its reward, or its lack of one. To change that, start a new fine-tuning.")
        self.close()
        self.loop, self._driver = replace(self.loop, reward=Reward(function)), None

    def extend(self, steps: int | None = None) -> None:
        """Readies it to go on, until it has taken so many steps in all, or as many as its schedule has."""
        settings = self.settings if steps is None else replace(self.settings, steps=steps)
        if self.step >= settings.steps:
            raise ChalkError(f"This model has already taken {self.step:,} steps. Ask for more steps than that.")
        self.settings, self.model.adapters.active = settings, self.adapter

    async def train(self, until: int | None = None) -> AsyncIterator[Progress]:
        """To step `until` or the end of the schedule, with a report a few times a second. The settings may change."""
        driver, self.stopping = self.driver, False
        if not self.step and self.loop.source is not None:
            self.check()
        rewinder, self._rewinder = self._rewinder or Rewinder(driver), None
        try:
            async for progress in rewinder.guarding(driver.train(until, lambda: self.stopping)):
                yield progress
            if self.step == until != self.settings.steps:  # more is to come, and a first copy is dear
                self._rewinder = rewinder
        except NoRoomError as error:
            raise with_advice(error, self, self.backend) from None

    def check(self) -> None:
        """Traces what validation and sampling will use of the edited files, so that their mistakes show at once."""
        self.driver.validator.graph(1)
        graph_of(
            lambda **given: {"": self.loop.probabilities(**given)},
            logits=(self.model.config.vocab_size,),
            temperature=(),
        )

    def restore(self, saved: Saved) -> None:
        super().restore(saved)
        self.close()
        self._driver = None  # its plans are on States that have been put aside

    def set_weights(self, weights: Mapping[str, Any]) -> None:
        """Changes those that are named, or none if any is wrong."""
        arrays = {}
        for name, values in weights.items():
            with contextlib.suppress(TypeError, ValueError):
                arrays[name] = np.asarray(values, np.float32)
            if name not in arrays or not np.isfinite(arrays[name]).all():
                raise ChalkError(f"{name} would hold values that are not numbers, so no weight was changed.")
        self.model.write_weights(arrays, partly=True)
        self._rewinder = None

    def stop(self) -> None:
        """Queue no more steps: `train` ends with those that the device already has."""
        self.stopping = True

    @property
    def step(self) -> int:
        return self._driver.step if self._driver else len(self.history.losses)

    @property
    def blown_up(self) -> bool:
        """Whether its loss is far above that of a model which knows nothing."""
        return self.loop.predicts and (self.history.loss or 0) > 2 * math.log(self.model.config.vocab_size)

    @property
    def driver(self) -> Driver:
        if self._driver is None or self._driver.backend is not self.backend:
            self.close()
            self._driver = Driver(self, self.backend)
        return self._driver

    @property
    def generator(self) -> Generator:
        old, model = self._generator, self.model
        if old is None or old.backend is not self.backend or old.model.adapters.active is not model.adapters.active:
            if old:
                old.close()
            old = self._generator = Generator(model, self.backend, self.tokeniser.allowed(), self.loop.probabilities)
        return old

    def paused(self) -> contextlib.AbstractAsyncContextManager[None]:
        """Holds it still, so that another task can read weights and state that belong together."""
        return self._driver.paused() if self._driver else contextlib.nullcontext()

    def estimate(self) -> Fit | None:
        """How its step is laid out, or would be. None if that is not under `jit`. Nothing is allocated."""
        if self._driver and self._driver.fit:
            return self._driver.fit
        step = next_step(self, self.backend)
        try:
            return next(step.fits(self.backend)) if step else None
        except NoRoomError as error:
            raise with_advice(error, self, self.backend) from None

    async def score(self, most_batches: int | None = None) -> Score:
        """On the held-out text, or on an even spread of so many batches of it."""
        async with (driver := self.driver).turn:
            score = await driver.validator.queue(driver.rows, most_batches and most_batches * self.settings.batch)
        return await score

    async def use_best(self) -> int:
        """Goes back to the weights that `keep_best` kept, and gives their step. The history stays as it is."""
        self._rewinder = None
        async with self.driver.paused():
            return await self.driver.validator.use_best()

    def close(self) -> None:
        """Gives back the device's working memory. The run can still go on."""
        self._rewinder = None
        for part in self._driver, self._generator, self.before:
            if part:
                part.close()
