"""`model.adapters` in a script."""

from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path

from chalklm.commands import adapters
from chalklm.commands.session import Session
from chalklm.scripting.arguments import checked
from chalklm.scripting.runner import wait
from chalklm.training.tuning import Tuning


class Adapters:
    """A model's named LoRA adapters. `Model.finetune` makes and trains them."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def __iter__(self) -> Iterator[str]:
        return iter(self._session.need_run().model.adapters)

    @property
    def attached(self) -> str | None:
        return self._session.need_run().model.adapters.attached

    @checked
    def create(
        self,
        name: str,
        *,
        rank: int = Tuning.rank,
        alpha: float = Tuning.alpha,
        weights: Sequence[str] = Tuning.weights,
    ) -> None:
        wait(
            self._session,
            adapters.create(
                self._session,
                Tuning("lora", name, rank, alpha, (weights,) if isinstance(weights, str) else tuple(weights)),
            ),
        )

    @checked
    def attach(self, name: str) -> None:
        wait(self._session, adapters.attach(self._session, name))

    @checked
    def detach(self) -> None:
        wait(self._session, adapters.attach(self._session, None))

    @checked
    def rename(self, name: str, new_name: str) -> None:
        wait(self._session, adapters.rename(self._session, name, new_name))

    @checked
    def delete(self, name: str) -> None:
        wait(self._session, adapters.delete(self._session, name))

    @checked
    def merge(self, name: str) -> None:
        wait(self._session, adapters.merge(self._session, name))

    @checked
    def save(self, name: str, path: str | PathLike[str]) -> None:
        wait(self._session, adapters.save_file(self._session, name, Path(path)))

    @checked
    def load(self, path: str | PathLike[str]) -> str:
        """Adds and attaches the adapter in a zip or a PEFT folder, and gives its name."""
        return wait(self._session, adapters.open_file(self._session, Path(path)))
