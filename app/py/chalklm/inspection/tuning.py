"""What a fine-tuning would do, before it is begun."""

from dataclasses import dataclass

from chalklm.data import Document, encode_chat_prompt
from chalklm.data.unknown import unknown_characters, without_unknown
from chalklm.models.module import count_parameters
from chalklm.training import TrainSettings
from chalklm.training.run import Run
from chalklm.training.tuning import Request, tokeniser_to_tune

SHOWN_CHARACTERS = 60


@dataclass(frozen=True)
class Preview:
    settings: TrainSettings
    trained: int  # how many numbers would change
    unknown: list[str]  # the first characters that have no token
    unknown_count: int
    long_questions: int  # among the written ones, that do not fit in the model's context


def preview_of(run: Run, request: Request, documents: list[Document], written: bool) -> Preview:
    """`written` says that the user typed the documents, and so could shorten a question."""
    model, tuning, settings = run.model, request.tuning, request.settings(run.model)
    if tuning.mode != "lora":
        trained = sum(weight.size for weight in model.matching(settings.trainable or ["*"]).values())
    elif tuning.adapter in model.adapters:
        trained = count_parameters(model.adapters[tuning.adapter])
    else:
        trained = sum(tuning.rank * sum(w.shape) for w in model.matching(tuning.weights).values() if w.ndim == 2)
    tokeniser = tokeniser_to_tune(model, run.base_tokeniser, tuning)
    unknown = unknown_characters(documents, tokeniser)
    tokeniser = tokeniser.grown("".join(unknown))
    chats = [each for each in without_unknown(documents, tokeniser) if not isinstance(each, str)] if written else []
    chats = chats[::2] if request.method == "dpo" else chats  # a pair has its question twice
    long = sum(len(encode_chat_prompt(turns[:1], tokeniser)) > model.config.context for turns in chats)
    return Preview(settings, trained, unknown[:SHOWN_CHARACTERS], len(unknown), long)
