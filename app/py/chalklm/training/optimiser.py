"""Which weights a run changes, and the optimiser that changes them. The rest get no gradient and no state."""

from chalklm.models import LanguageModel, Parameter
from chalklm.models.code import code_of
from chalklm.models.module import states_of
from chalklm.ops import State
from chalklm.optimisers import AdamW, Muon, Optimiser, Orthogonal
from chalklm.optimisers.base import Wrapped
from chalklm.training.settings import TrainSettings


def trainable_weights(model: LanguageModel, settings: TrainSettings) -> dict[str, Parameter]:
    """While an adapter is attached, the globs choose among its weights, and the model's own stay as they are."""
    return (model.adapters.active or model).matching(settings.trainable or ["*"])


def changing_states(model: LanguageModel, settings: TrainSettings) -> dict[str, State]:
    """The weights that a run trains, and the model's state that is no weight."""
    others = {name: state for name, state in states_of(model).items() if not isinstance(state, Parameter)}
    return {**trainable_weights(model, settings), **others}


def make_optimiser(model: LanguageModel, settings: TrainSettings) -> Optimiser:
    """The one that the settings name, unless the model's file has its own. It holds the weights that are trained."""
    parameters, betas = trainable_weights(model, settings), (settings.beta1, settings.beta2)
    factors = {"embedding": settings.embedding_factor, "head": settings.head_factor, "hidden": settings.other_factor}
    optimiser: Optimiser
    if (code := code_of(model)) and (own := code.last(Optimiser, "update")):
        optimiser = Wrapped(own(parameters))  # it may use the name `step` for something of its own
    elif settings.optimiser == "adamw":
        optimiser = AdamW(parameters, betas, settings.weight_decay, factors)
    else:
        rest = AdamW({name: p for name, p in parameters.items() if not Muon.suits(p)}, betas, 0.0, factors)
        optimiser = Muon(parameters, rest, settings.momentum, settings.weight_decay, settings.muon_rounds)
    return Orthogonal(optimiser) if settings.orthogonal else optimiser
