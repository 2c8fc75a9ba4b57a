"""Fine-tuning: a trained model goes on learning from new text, in all its weights or in a few."""

import copy
import glob
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from chalklm.aliases import current_names
from chalklm.checks import check_fields
from chalklm.data import Corpus, Document, Text, encode_conversation
from chalklm.data.unknown import unknown_characters
from chalklm.errors import ChalkError
from chalklm.models import LanguageModel, copy_model, grow_vocabulary, with_dropout
from chalklm.models.code import original_source
from chalklm.tokenisers import Tokeniser
from chalklm.training.exchanges import Exchanges
from chalklm.training.loop import Loop, Method
from chalklm.training.reward import Reward
from chalklm.training.settings import TrainSettings

NOISE = ("dropout", "layer_drop")  # the model's own options that a fine-tuning may change
LONGEST_WINDOW = 256  # unless the settings ask for more
NO_VALIDATION = "DPO and reinforcement learning hold nothing out, so they have no validation and no best weights."


class _Usual(NamedTuple):
    steps: int
    fewer: int  # times, in a batch: a question has a whole group of answers
    slower: float  # the learning rate, as a share of supervised fine-tuning's
    beta: float


POST_TRAINING = {"dpo": _Usual(40, 1, 0.1, 0.3), "reinforce": _Usual(120, 4, 1.0, 0.1)}


@dataclass(frozen=True)
class Tuning:
    mode: Literal["lora", "last-layer", "full"] = "lora"
    adapter: str = "tuned"  # for LoRA. One of this name is made, or trained further if the model has it
    rank: int = 8
    alpha: float = 16.0
    weights: tuple[str, ...] = ("*",)  # globs: the matrices that a new adapter covers

    def __post_init__(self) -> None:
        check_fields(self)


@dataclass(frozen=True)
class Request:
    tuning: Tuning = field(default_factory=Tuning)
    unknown: Literal["refuse", "grow", "drop"] = "refuse"  # what to do about characters that have no token
    changes: dict[str, Any] = field(default_factory=dict)  # to fields of TrainSettings, dropout and layer_drop
    loop: str | None = None  # the method's loop file, edited. None is the original, or a model's own train.py
    method: Method = "supervised"
    reward: str | None = None  # the text of a file that defines one, for reinforcement learning

    def __post_init__(self) -> None:
        check_fields(self)

    def loop_after(self, earlier: Loop, function: Callable[..., Any] | None = None) -> Loop:
        """For a model whose last run had that loop. A script may give a function in place of the reward's file."""
        reward = function or self.reward
        if self.method == "reinforce" and reward is None:
            raise ChalkError("Reinforcement learning needs a reward. Give it one (--reward).")
        if self.method != "reinforce" and reward is not None:
            raise ChalkError(f"Only reinforcement learning takes a reward, and the method here is {self.method}.")
        if self.loop is None and self.method == "supervised" and earlier.predicts and earlier.source is not None:
            return Loop(earlier.source, earlier.method)
        edited = None if self.loop == original_source(self.method) else self.loop
        return Loop(edited, self.method, None if reward is None else Reward(reward))

    def settings(self, model: LanguageModel) -> TrainSettings:
        changes = {name: value for name, value in current_names(self.changes).items() if name not in NOISE}
        settings = tuning_settings(model, self.tuning)
        if self.method == "supervised":
            return settings.changed(changes)
        if changes.get("keep_best") or changes.get("validate_every"):
            raise ChalkError(NO_VALIDATION)
        usual = POST_TRAINING[self.method]
        return replace(
            settings,
            steps=usual.steps,
            batch=max(settings.batch // usual.fewer, 1),
            learning_rate=float(f"{settings.learning_rate * usual.slower:.1g}"),
            beta=usual.beta,
            answer_tokens=max(min(settings.answer_tokens, model.config.context * 3 // 8), 1),
            validate_every=0,
        ).changed(changes)


def last_layer(model: LanguageModel) -> tuple[str, ...]:
    """Globs for the last block, whatever follows it, and the table that gives the logits."""
    parameters = model.parameters()
    names = list(parameters)
    blocks = [found[0] for name in names if (found := re.match(r".*?\.\d+\.", name))]
    first = next(n for n, name in enumerate(names) if name.startswith(blocks[-1])) if blocks else len(names) - 1
    tied = not any(parameter.role == "head" for parameter in parameters.values())
    tables = [name for name, parameter in parameters.items() if tied and parameter.role == "embedding"][:1]
    return tuple(glob.escape(name) for name in dict.fromkeys([*tables, *names[first:]]))


def tuning_settings(model: LanguageModel, tuning: Tuning) -> TrainSettings:
    """Defaults that suit the mode. A wider model needs smaller steps, and an adapter larger ones."""
    config = model.config
    return TrainSettings(
        steps=300,
        batch=8 if config.width < 512 else 2,
        learning_rate=float(f"{(0.5 if tuning.mode == 'lora' else 0.15) / max(config.width, 32):.1g}"),
        weight_decay=0.0,
        window=LONGEST_WINDOW if config.context > LONGEST_WINDOW else None,
        trainable=last_layer(model) if tuning.mode == "last-layer" else None,
    )


def tokeniser_to_tune(model: LanguageModel, base: Tokeniser, tuning: Tuning) -> Tokeniser:
    known = model.adapters.get(tuning.adapter) if tuning.mode == "lora" else None
    return known.tokeniser if known and isinstance(known.tokeniser, Tokeniser) else base


async def prepare_tuning(
    model: LanguageModel, base: Tokeniser, text: Text, request: Request
) -> tuple[LanguageModel, Tokeniser, Corpus, TrainSettings]:
    """A copy of the model that is ready to train, and its base tokeniser. Other adapters are detached in the copy."""
    tokeniser, text = _fit_characters(tokeniser_to_tune(model, base, request.tuning), text, request)
    tuning, settings = request.tuning, request.settings(model)
    noise = {name: getattr(model.config, name) for name in NOISE}
    if request.method == "supervised":
        if settings.window and "window" not in request.changes:
            settings = replace(settings, window=_window_for(text.documents, tokeniser, settings.window))
        corpus = text.corpus(tokeniser, settings.window_for(model.config))
    else:
        if isinstance(text.validation, list):
            raise ChalkError(NO_VALIDATION)
        corpus, noise = Exchanges.of(text.documents, tokeniser), dict.fromkeys(NOISE, 0.0)
        settings = _fitted(settings, corpus, request, model.config.context)
    model = with_dropout(model, *(request.changes.get(name, usual) for name, usual in noise.items()))
    model = await grow_vocabulary(model, tokeniser.size, base.size)
    if tuning.mode != "lora":
        model = await copy_model(model, model.matching(settings.trainable or ["*"]).values())
        model.adapters.detach()
        base = tokeniser
    else:
        known = model.adapters.get(tuning.adapter)
        model = await copy_model(model, known.parameters().values() if known else ())
        if known is None:
            model.adapters.create(tuning.adapter, tuning.rank, tuning.alpha, tuning.weights, settings.seed)
        model.adapters.attach(tuning.adapter)
        model.adapters[tuning.adapter].tokeniser = tokeniser
    return model, base, corpus, settings


def _fit_characters(known: Tokeniser, text: Text, request: Request) -> tuple[Tokeniser, Text]:
    """The tokeniser is a copy, since a corpus leaves its mark on it."""
    unknown = unknown_characters(text.documents + (text.validation if isinstance(text.validation, list) else []), known)
    if unknown and request.unknown == "refuse":
        shown = " ".join(repr(character) for character in unknown[:12]) + " …" * (len(unknown) > 12)
        raise ChalkError(
            f"The model has never seen {len(unknown):,} of this text's characters: {shown}. "
            "Have its vocabulary grow, or have them dropped (--unknown grow or --unknown drop)."
        )
    if unknown and request.unknown == "grow":
        return known.grown("".join(unknown)), text
    return copy.copy(known), text.known_to(known)


def _fitted(settings: TrainSettings, corpus: Exchanges, request: Request, context: int) -> TrainSettings:
    """Every step has one shape, whose window holds the longest question with its answer."""
    drawn = settings.answer_tokens if request.method == "reinforce" else None
    if "window" not in request.changes:
        longest = max(len(row.prompt) + (drawn or len(row.ids)) for row in corpus.rows) - 1
        settings = replace(settings, window=min(max(longest + -longest % 8, 8), LONGEST_WINDOW + (drawn or 0)))
    if (drawn or 0) >= (window := min(settings.window or context, context)):
        raise ChalkError(
            f"Answers of {drawn} tokens leave no room for a question in a window of {window}. "
            "Choose fewer answer tokens."
        )
    return settings


def _window_for(documents: list[Document], tokeniser: Tokeniser, most: int) -> int:
    """A few short conversations need no longer a window than the longest of them."""
    conversations = [document for document in documents[:1000] if not isinstance(document, str)]
    if len(conversations) < len(documents):
        return most
    longest = max(len(encode_conversation(turns, tokeniser)[0]) for turns in conversations)
    return min(longest + -longest % 32, most)
