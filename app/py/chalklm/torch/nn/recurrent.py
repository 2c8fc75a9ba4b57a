"""RNN, GRU and LSTM, as cells and as layers that run a cell along a sequence."""

from __future__ import annotations

import itertools
from typing import Any

from chalklm import ops
from chalklm.torch.engine.steps import op
from chalklm.torch.engine.values import alike
from chalklm.torch.functions.creation import arange, zeros
from chalklm.torch.functions.formulas import sigmoid
from chalklm.torch.functions.shaping import cat, stack
from chalklm.torch.handle import Tensor, apply
from chalklm.torch.nn import functional as F
from chalklm.torch.nn import init
from chalklm.torch.nn.module import Module, Parameter
from chalklm.torch.nn.utils.rnn import PackedSequence, pad_packed_sequence, places_of

__all__ = ["GRU", "LSTM", "RNN", "GRUCell", "LSTMCell", "RNNCell"]

State = tuple[Tensor, ...]  # (hidden,), or (hidden, memory)
_GATES = {"tanh": 1, "relu": 1, "GRU": 3, "LSTM": 4}


@op(alike, mixes=lambda axes: [axes - 1])
def _gru(seen: ops.Tensor, recalled: ops.Tensor, hidden: ops.Tensor) -> ops.Tensor:
    (reset, update, new), (old_reset, old_update, old_new) = ops.split(seen, 3), ops.split(recalled, 3)
    new = ops.tanh(new + sigmoid(reset + old_reset) * old_new)
    return new + sigmoid(update + old_update) * (hidden - new)


@op(alike, mixes=lambda axes: [axes - 1])
def _lstm_memory(gates: ops.Tensor, memory: ops.Tensor) -> ops.Tensor:
    admit, forget, new, _ = ops.split(gates, 4)
    return sigmoid(forget) * memory + sigmoid(admit) * ops.tanh(new)


@op(alike, mixes=lambda axes: [axes - 1])
def _lstm_hidden(gates: ops.Tensor, memory: ops.Tensor) -> ops.Tensor:
    return sigmoid(ops.split(gates, 4)[3]) * ops.tanh(memory)


class _Recurrent(Module):
    def __init__(self, mode: str, input_size: int, hidden_size: int, bias: bool) -> None:
        super().__init__()
        if mode not in _GATES:
            raise ValueError(f"Unknown nonlinearity '{mode}'. Select from 'tanh' or 'relu'.")
        self.mode, self.input_size, self.hidden_size, self.bias = mode, input_size, hidden_size, bias

    def _make(self, suffix: str, inputs: int, dtype: Any) -> None:
        rows = _GATES[self.mode] * self.hidden_size
        shapes = {"weight_ih": (rows, inputs), "weight_hh": (rows, self.hidden_size)}
        for name, shape in (shapes | dict.fromkeys(("bias_ih", "bias_hh") * self.bias, (rows,))).items():
            self.register_parameter(name + suffix, Parameter(zeros(shape, dtype=dtype)))

    def reset_parameters(self) -> None:
        for parameter in self.parameters():
            init.uniform_(parameter, -(self.hidden_size**-0.5), self.hidden_size**-0.5)

    def _linear(self, x: Tensor, name: str) -> Tensor:
        return F.linear(x, getattr(self, f"weight_{name}"), self._parameters.get(f"bias_{name}"))

    def _next(self, seen: Tensor, state: State, suffix: str) -> State:
        recalled = self._linear(state[0], f"hh{suffix}")
        if self.mode == "GRU":
            return (apply(_gru, (seen, recalled, state[0])),)
        gates = seen + recalled
        if self.mode != "LSTM":
            return (getattr(gates, self.mode)(),)
        memory = apply(_lstm_memory, (gates, state[1]))
        return apply(_lstm_hidden, (gates, memory)), memory

    def _state(self, given: Any, like: Tensor, *shape: int) -> State:
        if given is None:
            return (like.new_zeros(*shape, self.hidden_size),) * (1 + (self.mode == "LSTM"))
        state = tuple(given) if self.mode == "LSTM" else (given,)
        if any(part.shape != (*shape, self.hidden_size) for part in state):
            raise RuntimeError(f"Expected hidden size {(*shape, self.hidden_size)}, got {list(state[0].shape)}")
        return state

    def extra_repr(self) -> str:
        usual = {"num_layers": 1, "bias": True, "batch_first": False, "dropout": 0, "bidirectional": False}
        others = (f", {name}={vars(self)[name]}" for name, x in usual.items() if vars(self).get(name, x) != x)
        return f"{self.input_size}, {self.hidden_size}{''.join(others)}"


class RNNCell(_Recurrent):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(nonlinearity, input_size, hidden_size, bias)
        self._make("", input_size, dtype)
        self.reset_parameters()

    def forward(self, input: Tensor, hx: Any = None) -> Any:
        state = self._next(self._linear(input, "ih"), self._state(hx, input, *input.shape[:-1]), "")
        return state if self.mode == "LSTM" else state[0]


class GRUCell(RNNCell):
    def __init__(self, input_size: int, hidden_size: int, bias: bool = True, **options: Any) -> None:
        super().__init__(input_size, hidden_size, bias, "GRU", **options)


class LSTMCell(RNNCell):
    def __init__(self, input_size: int, hidden_size: int, bias: bool = True, **options: Any) -> None:
        super().__init__(input_size, hidden_size, bias, "LSTM", **options)


class RNN(_Recurrent):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(nonlinearity, input_size, hidden_size, bias)
        self.num_layers, self.batch_first = num_layers, batch_first
        self.dropout, self.bidirectional = float(dropout), bidirectional
        for layer, way in itertools.product(range(num_layers), self._ways()):
            self._make(f"_l{layer}{way}", hidden_size * len(self._ways()) if layer else input_size, dtype)
        self.reset_parameters()

    def _ways(self) -> list[str]:
        return ["", "_reverse"][: 1 + self.bidirectional]

    def flatten_parameters(self) -> None:
        """They need no arranging here."""

    def forward(self, input: Tensor | PackedSequence, hx: Any = None) -> tuple[Any, Any]:
        if isinstance(input, Tensor):
            return self._run(input, hx, int(self.batch_first and input.ndim == 3))
        padded, lengths = pad_packed_sequence(input)  # (time, batch, features)
        outputs, last = self._run(padded, hx, 0, arange(len(padded))[:, None, None] < lengths[:, None])
        return input._replace(data=outputs[places_of(input)]), last

    def _run(self, input: Tensor, hx: Any, time: int, present: Tensor | None = None) -> tuple[Tensor, Any]:
        """`time` is the axis. A row's state stays as it is where it has no token `present`."""
        batch = [n for axis, n in enumerate(input.shape[:-1]) if axis != time]
        firsts, lasts = self._state(hx, input, self.num_layers * len(self._ways()), *batch), list[State]()
        for layer in range(self.num_layers):
            input, outputs = F.dropout(input, self.dropout, self.training and layer > 0), []
            for way in self._ways():
                suffix, order = f"_l{layer}{way}", -1 if way else 1
                state, hidden = tuple(part[len(lasts)] for part in firsts), []
                for at, seen in list(enumerate(self._linear(input, f"ih{suffix}").unbind(time)))[::order]:
                    before, state = state, self._next(seen, state, suffix)
                    if present is not None:
                        state = tuple(new.where(present[at], old) for new, old in zip(state, before, strict=True))
                    hidden.append(state[0])
                lasts.append(state)
                outputs.append(stack(hidden[::order], time))
            input = cat(outputs, -1)
        last = tuple(map(stack, zip(*lasts, strict=True)))
        return input, last if self.mode == "LSTM" else last[0]


class GRU(RNN):
    def __init__(self, input_size: int, hidden_size: int, num_layers: int = 1, *given: Any, **options: Any) -> None:
        super().__init__(input_size, hidden_size, num_layers, "GRU", *given, **options)


class LSTM(RNN):
    def __init__(self, input_size: int, hidden_size: int, num_layers: int = 1, *given: Any, **options: Any) -> None:
        super().__init__(input_size, hidden_size, num_layers, "LSTM", *given, **options)
