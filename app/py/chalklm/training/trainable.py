"""Which weights a run changes, and the optimiser that changes them. The rest get no gradient and no state."""

from chalklm.models import LanguageModel, Parameter
from chalklm.models.code import code_of
from chalklm.optimisers import AdamW, Muon, Optimiser
from chalklm.training.settings import TrainSettings


def trainable_weights(model: LanguageModel, settings: TrainSettings) -> dict[str, Parameter]:
    """While an adapter is attached, the globs choose among its weights, and the model's own stay as they are."""
    return (model.adapters.active or model).matching(settings.trainable or ["*"])


def make_optimiser(model: LanguageModel, settings: TrainSettings) -> Optimiser:
    parameters = trainable_weights(model, settings)
    if (code := code_of(model)) and (own := code.last(Optimiser, "update")):
        return own(parameters)
    betas = settings.beta1, settings.beta2
    factors = {"embedding": settings.embedding_factor, "head": settings.head_factor, "hidden": settings.other_factor}
    if settings.optimiser == "adamw":
        return AdamW(parameters, betas, settings.weight_decay, factors)
    rest = AdamW({name: p for name, p in parameters.items() if not Muon.suits(p)}, betas, 0.0, factors)
    return Muon(parameters, rest, settings.momentum, settings.weight_decay)
