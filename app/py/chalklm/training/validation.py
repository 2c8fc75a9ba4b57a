"""Scores a model on the held-out text, and keeps the weights that scored best."""

import asyncio
import math

import numpy as np

from chalklm.backends import Backend
from chalklm.errors import ChalkError
from chalklm.graph import Graph
from chalklm.ops import State, Tensor, concat, cross_entropy, graph_of, pick, where
from chalklm.ops.primitives import LARGEST
from chalklm.ops.stream import Plan
from chalklm.training.batches import scoring_windows
from chalklm.training.history import Score
from chalklm.training.optimiser import changing_states
from chalklm.training.state import RunState


def first_choice(logits: Tensor, targets: Tensor) -> Tensor:
    """True where no token has a higher logit than the target."""
    return pick(logits, targets) >= logits.max(-1)


class Validator:
    """The device compares each score with the best and copies the weights, so that no step waits."""

    def __init__(self, run: RunState, backend: Backend) -> None:
        self.run, self.backend = run, backend
        self._total = State(())  # the summed loss of the latest scoring
        self._plans: dict[int | str, Plan] = {}

    def close(self) -> None:
        for plan in self._plans.values():
            plan.close()

    def graph(self, rows: int) -> Graph:
        run = self.run

        def score(tokens: Tensor, mask: Tensor, later: Tensor) -> dict[str, Tensor]:
            inputs, targets = tokens[:, :-1], tokens[:, 1:]
            losses, logits = run.loop.predict(run.trained_model(), inputs, targets, run.settings)
            nats = losses if run.loop.source is None else cross_entropy(logits, targets)  # bits compare across losses
            sums = {id(x): (x * mask).sum().reshape(1) for x in (losses, nats)}
            self._total.assign(where(later, self._total, 0.0) + sums[id(losses)][0])
            return {
                "sums": concat(
                    [sums[id(losses)], sums[id(nats)], (first_choice(logits, targets) * mask).sum().reshape(1)]
                )
            }

        return graph_of(score, tokens=(rows, run.window + 1), mask=(rows, run.window), later=())

    async def queue(self, rows: int, most_windows: int | None) -> "asyncio.Future[Score]":
        """Scores all the text, or an even spread of so many windows of it."""
        if len((split := self.run.need_corpus().validation).tokens) < 2:
            raise ChalkError("There is too little text to hold any out for validation. Add more text.")
        if rows not in self._plans:
            self._plans[rows] = Plan(self.graph(rows))
        tokens, mask = scoring_windows(split, self.run.window, rows, most_windows)
        feeds = {"tokens": tokens, "mask": mask, "later": np.arange(len(tokens)) > 0}
        results = await self._plans[rows].run(self.backend, feeds, len(tokens))
        size = int(self.run.trained_tokeniser().byte_lengths()[tokens[..., 1:][mask]].sum())

        async def score() -> Score:
            loss, nats, right = (await results)["sums"].sum(0, dtype=np.float64).tolist()
            targets = max(int(mask.sum()), 1)
            return Score(loss / targets, right / targets, nats / math.log(2) / size if size else None)

        return asyncio.ensure_future(score())

    async def queue_if_due(self, step: int, rows: int) -> "asyncio.Future[Score] | None":
        run, settings = self.run, self.run.settings
        every, last = settings.validation_interval, step == settings.steps
        if not (every and len(run.need_corpus().validation.tokens) > 1 and (last or step % every == 0)):
            return None
        # A scored batch costs a third of a trained one, so validation takes about a twentieth of the time.
        windows = max((settings.steps if last and not settings.keep_best else every) // 8, 2) * settings.batch
        if not settings.keep_best:
            return await self.queue(rows, windows)
        run.best_windows = run.best_windows or windows  # the same for each, so that their losses compare
        score = await self.queue(rows, run.best_windows)
        if "best" not in self._plans:
            self._plans["best"] = Plan(graph_of(self._keep_if_best, step=()))
        await self._plans["best"].run(self.backend, {"step": np.array([step])}, 1)
        return score

    def _keep_if_best(self, step: Tensor) -> None:
        run = self.run
        total = run.keep("best/total", State((1,), LARGEST))
        pairs = [
            (run.keep(f"best/weights/{name}", State(x.shape)), x)
            for name, x in changing_states(self.run.trained_model(), self.run.settings).items()
        ]
        better = self._total < total[0]
        for best, latest in [*pairs, (total, self._total), (run.keep("best/step", State((1,))), step)]:
            best.assign(where(better, latest, best))

    async def use_best(self) -> int:
        """Puts the best weights into the model, and gives their step."""
        kept = self.run.kept
        if "best/step" not in kept or not (step := int((await kept["best/step"].read())[0])):
            raise ChalkError("No best weights have been kept. Train with keep_best, and text enough to validate.")
        for name, weight in changing_states(self.run.trained_model(), self.run.settings).items():
            if best := kept.get(f"best/weights/{name}"):
                weight.write(await best.read())
        return step
