# %% [markdown]
# # Attention
#
# To guess the next letter of a book, a model should use all the letters so far. **Attention** lets each position take a
# weighted average of the earlier ones, and learn what the weights should be. We build it in three steps.

# %%
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib.pyplot as plt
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


# %% [markdown]
# ## An average is a matrix product
#
# Here are four positions, with two numbers each. Row $t$ of the weights says how much position $t$ takes from each of
# the others. The zeros above the diagonal make it **causal**: no position sees a later one, which would give the answer
# away.

# %%
x = torch.tensor([[1.0, 0.0], [3.0, 2.0], [5.0, 4.0], [7.0, 2.0]])  # (time, width)
shares = torch.ones(4, 4).tril()
shares = shares / shares.sum(-1, keepdim=True)
print(shares)
print(shares @ x)

# %% [markdown]
# ### Exercise 1: the causal mask
#
# The weights will come from scores, through softmax. Put minus infinity in place of each score above the diagonal, so
# that softmax gives it a weight of 0. `torch.triu` and `masked_fill` will help.


# %%
def mask(scores: torch.Tensor) -> torch.Tensor:  # (time, time)
    raise NotImplementedError


with exercise("Exercise 1"):
    result = mask(torch.zeros(4, 4)).softmax(-1)
    assert torch.allclose(result, shares), f"Equal scores should give the weights above, not\n{result}"
    assert mask(torch.full((2, 2), 5.0))[1, 0] == 5, "The other scores should stay as they are."

# %% [markdown]
# ## Queries, keys and values
#
# An even average loses too much. So each position makes three rows of numbers, each with a linear layer: a **query**
# (what I am looking for), a **key** (what I have) and a **value** (what I will hand over). A score is high where a
# query and a key point the same way:
#
# $$ \mathrm{attention}(Q, K, V) = \mathrm{softmax}\left(\frac{Q K^\top}{\sqrt{d}} + \mathrm{mask}\right) V $$
#
# A sum of $d$ products grows with $d$, and dividing by $\sqrt{d}$ keeps softmax from staking all on one position.
#
# ### Exercise 2: the formula
#
# Write it out. It is checked against PyTorch's own.


# %%
def attention(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:  # each (time, d)
    raise NotImplementedError


with exercise("Exercise 2"):
    q, k, v = torch.randn(3, 5, 8, generator=torch.Generator().manual_seed(1))
    wanted = F.scaled_dot_product_attention(q[None], k[None], v[None], is_causal=True)[0]
    result = attention(q, k, v)
    assert result.shape == wanted.shape, f"The shape should be (5, 8), not {tuple(result.shape)}."
    assert torch.allclose(result[0], v[0], atol=1e-5), "The first position can see only itself. Is the mask there?"
    assert torch.allclose(result, wanted, atol=1e-5), "The mask is right. Did you divide by the square root of d?"

# %% [markdown]
# ## A task that needs it
#
# Each text is eight random digits, followed by the same digits backwards. Nothing can predict the first half. In the
# second half, each position must find one particular earlier digit.
#
# Attention itself knows nothing of order, so the model adds an embedding of each **position** to that of its token.

# %%
HALF, WIDTH = 8, 32


def mirrored(count: int) -> torch.Tensor:
    digits = torch.randint(10, (count, HALF))
    return torch.cat([digits, digits.flip(1)], dim=1)  # (count, 2 * HALF)


class OneHead(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(10, WIDTH)
        self.positions = nn.Embedding(2 * HALF, WIDTH)
        self.query, self.key, self.value = (nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(3))
        self.head = nn.Linear(WIDTH, 10)

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:  # (batch, time)
        time = ids.shape[1]
        x = self.embedding(ids) + self.positions(torch.arange(time))  # (batch, time, width)
        scores = self.query(x) @ self.key(x).transpose(1, 2) / WIDTH**0.5  # (batch, time, time)
        earlier = torch.arange(time)[:, None] >= torch.arange(time)
        shares = torch.where(earlier, scores, -torch.inf).softmax(-1)
        return self.head(shares @ self.value(x)), shares


STEPS = 300
torch.manual_seed(1)
network = OneHead()
optimiser = torch.optim.AdamW(network.parameters(), lr=0.005)
for _ in trange(STEPS):
    texts = mirrored(64)
    logits, _ = network(texts[:, :-1])
    loss = F.cross_entropy(logits[:, HALF - 1 :].flatten(0, 1), texts[:, HALF:].flatten())
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
print(f"loss on the second half: {loss.item():.4f}")

# %% [markdown]
# ## Where does it look?
#
# Each row is a position, and shows how much it takes from each earlier one. Before you run the cell, sketch what the
# lower half must look like.

# %%
text = mirrored(1)[:, :-1]
with torch.no_grad():
    logits, looked = network(text)
print("It read ", text[0, :HALF].tolist())
print("It wrote", logits[0, HALF - 1 :].argmax(-1).tolist())

plt.figure(figsize=(6, 5))
plt.imshow(looked[0], cmap="Blues")
plt.xticks(range(2 * HALF - 1), text[0].tolist())
plt.yticks(range(2 * HALF - 1), text[0].tolist())
plt.xlabel("takes from")
plt.colorbar()
plt.show()

# %% [markdown]
# ### Exercise 3: several heads
#
# One **head** can look for one thing. A GPT runs several at once, each on its own share of the numbers. Turn
# `(batch, time, width)` into `(batch, heads, time, width // heads)`, with `view` and `transpose`.


# %%
def split_heads(x: torch.Tensor, heads: int) -> torch.Tensor:
    raise NotImplementedError


with exercise("Exercise 3"):
    numbers = torch.arange(24).view(1, 4, 6)
    result = split_heads(numbers, 2)
    assert result.shape == (1, 2, 4, 3), f"The shape should be (1, 2, 4, 3), not {tuple(result.shape)}."
    assert torch.equal(result[0, 1], numbers[0, :, 3:]), "The second head should get each position's last 3 numbers."

# %% [markdown]
# Attention moves information between positions, and an MLP works on it at each. A GPT is those two, over and over.
