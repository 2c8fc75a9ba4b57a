"""Reads the NanoChat, Apertus and Arcee classes of `transformers`, as which the recipes of gpt.py are exported."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from chalklm.errors import ChalkError
from chalklm.files.archive import Archive
from chalklm.files.checkpoint import CONFIG
from chalklm.files.contents import check_shapes, check_vocabulary, finite, plain_name
from chalklm.files.foreign.gpt2 import ACTIVATIONS
from chalklm.files.foreign.layout import Layout, Part, Tensors
from chalklm.files.foreign.settings import claimed_config
from chalklm.files.foreign.tokeniser_files import read_tokeniser
from chalklm.files.foreign.transformers import APERTUS, ARCEE, NANOCHAT, transformers_layout
from chalklm.files.foreign.weights import Foreign, shapes_in, weight_files
from chalklm.graph import Array
from chalklm.models import GPT, GPTConfig, Parameter
from chalklm.records import known_fields

TYPES = {kind.model_type: kind for kind in (NANOCHAT, APERTUS, ARCEE)}


@dataclass(frozen=True)
class _Config:
    vocab_size: int
    max_position_embeddings: int
    num_hidden_layers: int
    num_attention_heads: int
    hidden_size: int
    intermediate_size: int
    hidden_act: str
    rms_norm_eps: float
    rope_parameters: dict[str, Any] = field(default_factory=dict)
    tie_word_embeddings: bool = False
    final_logit_softcapping: float | None = None


def exported_config(record: dict[str, Any], name: str) -> GPTConfig:
    kind, stored = TYPES[record["model_type"]], known_fields(_Config, record, CONFIG)
    width, heads = stored.hidden_size, stored.num_attention_heads
    factor = stored.intermediate_size // max(width, 1)
    possible: dict[str, tuple[object, ...]] = {
        "hidden_act": tuple(ACTIVATIONS),
        "intermediate_size": (factor * width,),
        "num_key_value_heads": (None, heads),
        "head_dim": (None, width // max(heads, 1)),
        "attention_bias": (None, False),
        "mlp_bias": (None, False),
        "rope_type": ("default",),
        "rope_theta": (GPTConfig.rope_base,),
    }
    for option, values in possible.items():
        if (value := (record | stored.rope_parameters).get(option)) not in values:
            raise ChalkError(f"{name} sets {option} to {value!r:.40}, which ChalkLM cannot run. Choose another model.")
    return claimed_config(
        stored.vocab_size,
        stored.max_position_embeddings,
        stored.num_hidden_layers,
        heads,
        width,
        factor,
        activation=ACTIVATIONS[stored.hidden_act],
        norm_gain=kind is not NANOCHAT,
        norm_epsilon=stored.rms_norm_eps,
        qk_norm=kind is not ARCEE,
        embedding_norm=kind is NANOCHAT,
        tied=stored.tie_word_embeddings,
        soft_cap=(kind is NANOCHAT and stored.final_logit_softcapping) or 0.0,
    )


@dataclass
class _Parted(Foreign):
    """Its files hold some of our weights in several parts. `targets` goes by our names."""

    layout: Layout = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.name = plain_name(self.name)
        check_vocabulary(self.tokeniser.size, self.model.config.vocab_size)
        found = shapes_in(self.archives)
        if self.model.config.tied:
            found.pop("lm_head.weight", None)
        check_shapes(found, Tensors(self.model, self.layout).shapes)

    def weights(self) -> Iterator[tuple[Parameter, Array]]:
        [archive], joining = self.archives, dict[str, Array]()
        for member in weight_files(archive):
            for name, array in archive.tensors(member):
                if isinstance(part := self.layout.get(name), Part):
                    target = self.targets[part.weight]
                    weight = joining.setdefault(part.weight, np.full(target.shape, np.nan, np.float32))
                    part.place(finite(name, array), weight)
                    if not np.isnan(weight).any():
                        yield target, joining.pop(part.weight)
                elif part is not None and not np.array_equal(part, array):
                    raise ChalkError(
                        f"{self.name} has learnt values for {name}, a weight that ChalkLM's model does not have. "
                        "Keep it frozen when you train in transformers, or use another recipe."
                    )


def read_exported(archive: Archive) -> Foreign:
    model = GPT(exported_config(archive.json(CONFIG, dict[str, Any]), archive.name))
    name, layout = archive.name.removesuffix(".zip"), transformers_layout(model.config, model.config.vocab_size)
    return _Parted(model, read_tokeniser(archive), name, [archive], model.parameters(), layout=layout)
