"""The default recipe's GPT once more, in plain NumPy and f64, with every step in view."""

from types import SimpleNamespace

import numpy as np


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def norm(x):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-6)


def turned(x):  # (time, heads, head size)
    angles = np.arange(len(x))[:, None, None] * 10000.0 ** (-np.arange(0, x.shape[-1], 2) / x.shape[-1])
    pairs = (x[..., ::2] + 1j * x[..., 1::2]) * np.exp(1j * angles)
    return np.stack([pairs.real, pairs.imag], -1).reshape(x.shape)


def forward(weights, heads, ids, off=()):
    """Lists have an entry for each layer; `states` and `guesses` have one before those, for the embedding."""
    w = {name: values.astype(np.float64) for name, values in weights.items()}
    x, time = norm(w["embedding"][ids]), len(ids)
    seen = SimpleNamespace(states=[x], attention=[], keys=[], attended=[], neurons=[], thought=[])
    for layer in range(sum(name.endswith("qkv.weight") for name in w)):
        qkv, out, up, down = (
            w[f"blocks.{layer}.{name}.weight"] for name in ("attention.qkv", "attention.out", "mlp.up", "mlp.down")
        )
        q, k, v = (part.reshape(time, heads, -1) for part in np.split(norm(x) @ qkv, 3, -1))
        q, k = norm(turned(q)), norm(turned(k))
        scores = np.einsum("ahd,bhd->hab", q, k) / np.sqrt(q.shape[-1])
        seen.attention.append(softmax(np.where(np.tri(time), scores, -np.inf)))
        seen.keys.append(k.swapaxes(0, 1))
        on = [float(layer * heads + head not in off) for head in range(heads)]
        seen.attended.append(np.einsum("h,hab,bhd->ahd", on, seen.attention[-1], v).reshape(time, -1) @ out)
        x = x + seen.attended[-1]
        seen.neurons.append(np.maximum(norm(x) @ up, 0) ** 2)
        seen.thought.append(seen.neurons[-1] @ down)
        seen.states.append(x := x + seen.thought[-1])
    seen.guesses = [norm(state) @ w["head"].T for state in seen.states]
    seen.logits = seen.guesses[-1]
    return seen


def probabilities(logits, allowed, temperature=1.0, top_p=1.0):
    shares = softmax(np.where(allowed, logits[: len(allowed)] / temperature, -np.inf))
    likelier = (shares * (shares > shares[:, None])).sum(1)
    kept = shares * (likelier < top_p) if top_p < 1 else shares
    return kept / kept.sum()


def losses(weights, heads, windows):
    """(windows, time)"""
    rows = [(softmax(forward(weights, heads, window[:-1]).logits), window[1:]) for window in windows]
    return np.array([-np.log(shares[np.arange(len(targets)), targets]) for shares, targets in rows])


def slope(weights, heads, windows, name, place):
    """The gradient of the mean loss for one weight, by finite differences."""
    ends = []
    for nudge in (1e-5, -1e-5):
        moved = weights[name].astype(np.float64)
        moved[place] += nudge
        ends.append(losses(weights | {name: moved}, heads, windows).mean())
    return (ends[0] - ends[1]) / 2e-5
