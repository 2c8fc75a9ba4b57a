# %% [markdown]
# # A neural network
#
# A bigram model sees one letter. This one sees three, and needs no table of every triple: it describes each letter by a
# few numbers, its **embedding**, and learns a function of those. The function is a **multi-layer perceptron**, or MLP.

# %%
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib.pyplot as plt
import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from tqdm.auto import trange


@contextmanager
def exercise(name: str) -> Iterator[None]:
    """Runs the checks under an exercise, and says how it went."""
    try:
        yield
    except NotImplementedError:
        print(f"{name}: waiting for your code.")
    except AssertionError as failure:
        print(f"{name}: not yet. {failure}")
    else:
        print(f"{name}: right!")


with open("names.txt", encoding="utf-8") as file:
    names = [name for name in file.read().lower().split() if name.isalpha()]
tokens = [".", *sorted(set("".join(names)))]
id_of = {token: number for number, token in enumerate(tokens)}

# %% [markdown]
# ## Examples, and a validation set
#
# Each example is a **context** of three tokens, and the token that follows. A model can learn its examples by heart, so
# we hide a tenth of the names from it. The loss on those, the **validation** loss, says how it does on new ones.

# %%
CONTEXT = 3


def examples(some: list[str]) -> tuple[torch.Tensor, torch.Tensor]:
    windows = []
    for name in some:
        ids = [0] * CONTEXT + [id_of[letter] for letter in name] + [0]
        windows += [ids[start : start + CONTEXT + 1] for start in range(len(name) + 1)]
    table = torch.tensor(windows)
    return table[:, :-1], table[:, -1]  # (examples, context) and (examples,)


cut = len(names) * 9 // 10
inputs, targets = examples(names[:cut])
validation_inputs, validation_targets = examples(names[cut:])
for context, target in zip(inputs[:6].tolist(), targets[:6].tolist(), strict=True):
    print("".join(tokens[i] for i in context), "→", tokens[target])

# %% [markdown]
# ## The model
#
# It looks up the three embeddings and joins them into one row $x$. A **linear** layer makes many weighted sums of that
# row, an **activation** bends each, and a second linear layer turns them into logits:
#
# $$ z = W_2 \tanh(W_1 x + b_1) + b_2 $$
#
# Without the activation, two linear layers could do no more than one.


# %%
class MLP(nn.Module):
    def __init__(self, width: int = 8, hidden: int = 128) -> None:
        super().__init__()
        self.embedding = nn.Embedding(len(tokens), width)
        nn.init.normal_(self.embedding.weight, std=0.1)  # small, so that what it learns outweighs how it began
        self.up = nn.Linear(CONTEXT * width, hidden)
        self.down = nn.Linear(hidden, len(tokens))

    def forward(self, ids: torch.Tensor) -> torch.Tensor:  # (batch, context)
        x = self.embedding(ids).flatten(1)  # (batch, context * width)
        return self.down(torch.tanh(self.up(x)))  # (batch, tokens)


torch.manual_seed(1)
network = MLP()
print(sum(weight.numel() for weight in network.parameters()), "parameters")

# %% [markdown]
# ### Exercise 1: a linear layer
#
# Write what `nn.Linear` computes, with `@`. PyTorch keeps the weight as `(outputs, inputs)`.


# %%
def linear(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:  # (batch, inputs)
    raise NotImplementedError


with exercise("Exercise 1"):
    x = torch.linspace(-1, 1, 48).view(2, 24)
    result = linear(x, network.up.weight, network.up.bias)
    assert result.shape == (2, 128), f"The shape should be (2, 128), not {tuple(result.shape)}."
    assert torch.allclose(result, network.up(x), atol=1e-5), "The shape is right. Did you add the bias?"

# %% [markdown]
# ## Training
#
# The loop is that of the last notebook. An **optimiser** now takes the step. AdamW sizes each weight's step by the
# gradients that it has had lately, so one learning rate suits them all.

# %%
STEPS = 1000
optimiser = torch.optim.AdamW(network.parameters(), lr=0.01)
losses, validation = [], {}
for step in trange(1, STEPS + 1):
    batch = torch.randint(len(inputs), (128,))
    loss = F.cross_entropy(network(inputs[batch]), targets[batch])
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    losses.append(loss.item())
    if step % (STEPS // 10) == 0:
        with torch.no_grad():
            validation[step] = F.cross_entropy(network(validation_inputs), validation_targets).item()
print(f"validation loss: {validation[STEPS]:.4f}")

plt.plot(losses, alpha=0.5, label="training")
plt.plot(list(validation), list(validation.values()), "o-", label="validation")
plt.xlabel("step")
plt.ylabel("loss")
plt.legend()
plt.show()

# %% [markdown]
# ### Exercise 2: a step by hand
#
# Do the optimiser's work in the plainest way: move each weight against its `.grad`, by the learning rate times that
# gradient. Change the weights in place, under `torch.no_grad()`.


# %%
def descend(weights: list[torch.Tensor], learning_rate: float) -> None:
    raise NotImplementedError


with exercise("Exercise 2"):
    w = torch.tensor([1.0, -2.0], requires_grad=True)
    (w**2).sum().backward()
    descend([w], 0.25)
    assert w.tolist() == [0.5, -1.0], f"The gradient is [2, -4], so w should now be [0.5, -1.0], not {w.tolist()}."

# %% [markdown]
# ## What it writes, and what it has learnt
#
# The picture shows the two directions in which the embeddings differ most. Nobody told the model which letters are
# vowels. Has it put them near one another?

# %%
with torch.no_grad():
    for _ in range(8):
        ids = [0] * CONTEXT
        while len(ids) == CONTEXT or ids[-1]:
            logits = network(torch.tensor([ids[-CONTEXT:]]))
            ids.append(torch.multinomial(logits.softmax(-1), 1).item())
        print("".join(tokens[i] for i in ids[CONTEXT:-1]))

embeddings = network.embedding.weight.detach().numpy()
centred = embeddings - embeddings.mean(0)
points = centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T  # (tokens, 2)
plt.scatter(points[:, 0], points[:, 1], s=250, alpha=0.3)
for token, (across, up) in zip(tokens, points, strict=True):
    plt.text(across, up, token, ha="center", va="center")
plt.show()

# %% [markdown]
# ### Exercise 3: accuracy
#
# Give the share of examples whose largest logit is that of the target. Then try it on the validation set. Why is it so
# far from 1, even for a good model of names?


# %%
def accuracy(logits: torch.Tensor, targets: torch.Tensor) -> float:  # (batch, tokens) and (batch,)
    raise NotImplementedError


with exercise("Exercise 3"):
    result = accuracy(torch.tensor([[0.0, 1.0], [2.0, 1.0], [0.0, 3.0], [1.0, 5.0]]), torch.tensor([1, 0, 0, 1]))
    assert abs(result - 0.75) < 1e-6, f"Three of these four are right, but it gave {result}."

# %% [markdown]
# This model has separate weights for each place in its context, so a longer context makes it ever larger. The next
# notebook has a layer that works on any length.
