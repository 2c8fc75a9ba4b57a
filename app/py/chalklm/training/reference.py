"""The reference model, from which post-training measures how far it has come: the model as it was when the run began.

A new adapter changes nothing, so the reference is then the model without it, and costs no memory. Otherwise the run
keeps a copy of the weights that it trains, and of no others.
"""

from collections.abc import Callable

from chalklm.graph import Variable
from chalklm.models import with_adapter
from chalklm.models.copying import with_variables
from chalklm.ops import Tensor, read_all
from chalklm.ops.context import within
from chalklm.training.optimiser import changing_states
from chalklm.training.state import RunState

KEPT = "reference/"  # begins the name of each copy among the run's States


async def keep_reference(run: RunState) -> None:
    """Before the first step."""
    if run.adapter and not any(b.any() for b in await read_all(b for _, b in run.adapter.pairs.values())):
        return
    for name, state in changing_states(run.trained_model(), run.settings).items():
        run.kept[KEPT + name] = Variable(state.shape)
        run.kept[KEPT + name].write(await state.read())


def reference_of(run: RunState) -> Callable[[Tensor], Tensor]:
    """From ids to logits, with no dropout."""
    model = run.trained_model()
    states = changing_states(model, run.settings)
    copies = [(state, run.kept[KEPT + name]) for name, state in states.items() if KEPT + name in run.kept]
    frozen = with_variables(model, copies) if copies else with_adapter(model, None)

    def reference(ids: Tensor) -> Tensor:
        with within(training=False):
            return frozen(ids)

    return reference
