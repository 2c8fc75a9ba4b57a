# %% [markdown]
# # Counting bigrams
#
# A language model gives a **probability** to each token that could come next. Ours will invent first names, and its
# tokens are letters. It is the simplest kind, a **bigram** model: it looks at one letter to guess the next.
#
# Run each cell with Shift+Enter. In an exercise, replace `raise NotImplementedError` with your code, and the cell
# checks it. Nothing later depends on an exercise, so you can skip one and come back.

# %%
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib.pyplot as plt
import torch
import torch.nn.functional as F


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
print(len(names), "names, such as", names[:5])

# %% [markdown]
# ## From letters to numbers
#
# Each token gets an **id**. A full stop, with id 0, marks both ends of a name, so the model can also learn how names
# begin and end. The name *ada* gives four examples: `.a`, `ad`, `da` and `a.`.

# %%
tokens = [".", *sorted(set("".join(names)))]
id_of = {token: number for number, token in enumerate(tokens)}
ids = torch.tensor([id_of[token] for token in "." + ".".join(names) + "."])
inputs, targets = ids[:-1], ids[1:]  # each target is the token after its input
print(len(tokens), "tokens and", len(inputs), "examples")

# %% [markdown]
# ## Counting
#
# Row $i$ of the table counts what follows token $i$. Can you find the letter that nearly always follows *q*?

# %%
size = len(tokens)
counts = torch.bincount(inputs * size + targets, minlength=size * size).view(size, size)

plt.figure(figsize=(7, 6))
plt.imshow(counts, cmap="Blues")
plt.xticks(range(size), tokens)
plt.yticks(range(size), tokens)
plt.xlabel("is followed by")
plt.colorbar()
plt.show()

# %% [markdown]
# ### Exercise 1: from counts to probabilities
#
# Divide each row by its own sum, so that it adds up to 1. Look up what `keepdim=True` does in `sum`.


# %%
def normalise(table: torch.Tensor) -> torch.Tensor:  # (rows, columns)
    raise NotImplementedError


with exercise("Exercise 1"):
    result = normalise(torch.tensor([[1.0, 3.0], [5.0, 5.0]]))
    assert torch.allclose(result, torch.tensor([[0.25, 0.75], [0.5, 0.5]])), f"Each row should add up to 1: {result}"

# %% [markdown]
# ## Sampling
#
# To write a name, start from the full stop, draw the next token from its row, and go on from that one. We add 1 to
# every count first, so that no pair is impossible. That is called **smoothing**.

# %%
probabilities = F.normalize(counts + 1.0, p=1, dim=1)

torch.manual_seed(1)
for _ in range(8):
    name, token = "", 0
    while token := torch.multinomial(probabilities[token], 1).item():
        name += tokens[token]
    print(name)

# %% [markdown]
# ## The loss
#
# How good is the model? Ask what probability $p_i$ it gave to each token that really came next. The **loss** is
#
# $$ L = -\frac{1}{n} \sum_{i=1}^{n} \log p_i $$
#
# It is 0 for a model that is always sure and right. A model that guesses evenly among 27 tokens has $\log 27 = 3.30$.

# %%
counted_loss = -probabilities[inputs, targets].log().mean().item()
print(f"loss by counting: {counted_loss:.4f}")

# %% [markdown]
# ### Exercise 2: the loss of one name
#
# Give the mean loss of a name's bigrams, with a full stop at each end. Then try your own name.


# %%
def loss_of(name: str) -> float:
    raise NotImplementedError


with exercise("Exercise 2"):
    a = id_of["a"]
    wanted = -(probabilities[0, a] * probabilities[a, 0]).log().item() / 2
    assert abs(loss_of("a") - wanted) < 1e-4, f"The name 'a' has two bigrams, and a loss of {wanted:.4f}."
    assert loss_of("anna") < loss_of("xqzj"), "A usual name should have a lower loss than a strange one."

# %% [markdown]
# ## The same table, learnt
#
# Counting cannot go far: with ten letters of context, the table would need $27^{10}$ rows. So here is the method that
# every large model uses. Start with a table of zeros, called **logits**. **Softmax** turns a row of them into
# probabilities, $p_j = e^{z_j} / \sum_k e^{z_k}$. The **gradient** says how the loss would change with each logit, and
# a step of **gradient descent** moves them all the other way.

# %%
STEPS = 200
table = torch.zeros(size, size, requires_grad=True)
losses = []
for _ in range(STEPS):
    batch = torch.randint(len(inputs), (2048,))
    loss = F.cross_entropy(table[inputs[batch]], targets[batch])  # softmax, then the loss above
    loss.backward()
    with torch.no_grad():
        table -= 30 * table.grad  # 30 is the learning rate
    table.grad = None
    losses.append(loss.item())
print(f"loss by learning: {F.cross_entropy(table[inputs], targets).item():.4f}")

plt.plot(losses, label="learning")
plt.axhline(counted_loss, color="k", linestyle="--", label="counting")
plt.xlabel("step")
plt.ylabel("loss")
plt.legend()
plt.show()

# %% [markdown]
# ### Exercise 3: softmax
#
# Write it with `exp` and `sum`. It must also work for logits as large as 1000, whose `exp` is too large for a
# computer. What happens to the result if you subtract the same number from every logit?


# %%
def softmax(logits: torch.Tensor) -> torch.Tensor:  # (tokens,)
    raise NotImplementedError


with exercise("Exercise 3"):
    for row in torch.tensor([[1.0, 2.0, 3.0], [1000.0, 999.0, 0.0]]):
        assert torch.allclose(softmax(row), row.softmax(0)), f"For {row} it gave {softmax(row)}."

# %% [markdown]
# Learning finds nearly the table that counting gave. Its advantage is that the table can be replaced by anything that
# has a gradient. In the next notebook, that is a neural network.
