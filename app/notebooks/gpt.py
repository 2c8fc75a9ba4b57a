# %% [markdown]
# # A GPT
#
# We now have all the parts. This notebook stacks them into a **transformer**, and trains it to write like *Moby-Dick*.

# %%
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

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


device = "cuda" if torch.cuda.is_available() else "cpu"
with open("moby-dick.txt", encoding="utf-8") as file:
    text = file.read()
tokens = sorted(set(text))
id_of = {token: number for number, token in enumerate(tokens)}
ids = torch.tensor([id_of[token] for token in text])
cut = len(ids) * 9 // 10
training_ids, validation_ids = ids[:cut], ids[cut:]
print(len(ids), "characters of", len(tokens), "kinds")

# %% [markdown]
# ## The model
#
# A **block** is attention and then an MLP. Two more ideas let many blocks be trained together. Each layer *adds* its
# result to `x`, which is a **residual connection**, so the gradient has a straight road back to the first layer. And
# each begins with a **layer norm**, which brings every token's numbers to a standard size.


# %%
@dataclass
class Config:
    vocab_size: int
    context: int = 64
    layers: int = 2
    heads: int = 4
    width: int = 64


# %%
class Block(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        width, self.heads = config.width, config.heads
        self.attention_norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)
        self.mlp_norm = nn.LayerNorm(width)
        self.mlp = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU("tanh"), nn.Linear(4 * width, width))

    def forward(self, x: torch.Tensor) -> torch.Tensor:  # (batch, time, width)
        batch, time, width = x.shape
        parts = self.qkv(self.attention_norm(x)).split(width, dim=-1)
        q, k, v = (part.view(batch, time, self.heads, -1).transpose(1, 2) for part in parts)
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)  # (batch, heads, time, head size)
        x = x + self.out(mixed.transpose(1, 2).reshape(batch, time, width))
        return x + self.mlp(self.mlp_norm(x))


class GPT(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.embedding = nn.Embedding(config.vocab_size, config.width)
        self.positions = nn.Embedding(config.context, config.width)
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.layers))
        self.final_norm = nn.LayerNorm(config.width)
        self.head = nn.Linear(config.width, config.vocab_size, bias=False)
        for table in (self.embedding, self.positions):
            nn.init.normal_(table.weight, std=0.02)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:  # (batch, time)
        x = self.embedding(ids) + self.positions.weight[: ids.shape[1]]  # (batch, time, width)
        for block in self.blocks:
            x = block(x)
        return self.head(self.final_norm(x))  # (batch, time, vocabulary)


# %% [markdown]
# ### Exercise 1: layer norm
#
# From each row, subtract its mean $\mu$, and divide by $\sqrt{\sigma^2 + \epsilon}$. The variance $\sigma^2$ is the
# mean of $(x - \mu)^2$, and $\epsilon = 10^{-5}$ keeps us from dividing by zero.


# %%
def layer_norm(x: torch.Tensor) -> torch.Tensor:  # (..., width)
    raise NotImplementedError


with exercise("Exercise 1"):
    x = torch.tensor([[1.0, 2.0, 6.0], [4.0, 4.0, 4.0]])
    assert torch.allclose(layer_norm(x), F.layer_norm(x, (3,)), atol=1e-4), f"It should give\n{F.layer_norm(x, (3,))}"

# %% [markdown]
# ## Training
#
# A batch is some windows of the text, and the targets are the same windows moved on by one. Because attention is
# causal, one window of 64 tokens is 64 examples.

# %%
STEPS = 600
torch.manual_seed(1)
config = Config(len(tokens))
network = GPT(config).to(device)
optimiser = torch.optim.AdamW(network.parameters(), lr=0.004)
schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 20, 2 * (1 - step / STEPS), 1))


def loss_on(source: torch.Tensor, count: int) -> torch.Tensor:
    starts = torch.randint(len(source) - config.context, (count, 1))
    windows = source[starts + torch.arange(config.context + 1)].to(device)  # (count, context + 1)
    return F.cross_entropy(network(windows[:, :-1]).flatten(0, 1), windows[:, 1:].flatten())


losses, validation = [], {}
for step in trange(1, STEPS + 1):
    loss = loss_on(training_ids, 16)
    optimiser.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(network.parameters(), 1.0)  # one odd batch cannot undo the rest
    optimiser.step()
    schedule.step()
    losses.append(loss.item())
    if step % (STEPS // 5) == 0:
        with torch.no_grad():
            validation[step] = loss_on(validation_ids, 64).item()
print(f"validation loss: {validation[STEPS]:.4f}")

plt.plot(losses, alpha=0.5, label="training")
plt.plot(list(validation), list(validation.values()), "o-", label="validation")
plt.xlabel("step")
plt.ylabel("loss")
plt.legend()
plt.show()

# %% [markdown]
# ## Writing
#
# The model reads the text so far, and we draw one token from its last logits. Dividing the logits by a **temperature**
# below 1 makes it more careful, and one above 1 makes it wilder.


# %%
@torch.no_grad()
def write(prompt: str, length: int = 200, temperature: float = 0.8) -> str:
    written = [id_of[token] for token in prompt]
    for _ in range(length):
        logits = network(torch.tensor([written[-config.context :]], device=device))[0, -1]
        written.append(torch.multinomial((logits / temperature).softmax(-1), 1).item())
    return "".join(tokens[i] for i in written)


print(write("The whale "))

# %% [markdown]
# ### Exercise 2: top-k sampling
#
# Many unlikely tokens add up, and one bad draw can derail a text. Keep the `k` largest logits, and put minus infinity
# in place of the rest. Then use it in `write`.


# %%
def top_k(logits: torch.Tensor, k: int) -> torch.Tensor:  # (vocabulary,)
    raise NotImplementedError


with exercise("Exercise 2"):
    result = top_k(torch.tensor([1.0, 4.0, 2.0, 3.0]), 2).tolist()
    assert result == [-torch.inf, 4.0, -torch.inf, 3.0], f"Only 4 and 3 should be left, in their places: {result}"

# %% [markdown]
# ### Exercise 3: count the parameters
#
# Work out a block's parameters from its width alone, biases and norms included. GPT-2's smallest model has 12 such
# blocks of width 768. How many parameters is that?


# %%
def block_parameters(width: int) -> int:
    raise NotImplementedError


with exercise("Exercise 3"):
    for width in (4, 8, 12):
        wanted = sum(weight.numel() for weight in Block(Config(1, width=width)).parameters())
        assert block_parameters(width) == wanted, f"A block of width {width} has {wanted} parameters."

# %% [markdown]
# ## Where next
#
# - Train for longer, with more `layers` and more `width`. How low can the validation loss go?
# - Paste the imports and the cell with `Block` and `GPT` over the model's file in the **Python** view. You can then
#   train your model there, talk to it and look inside it.
# - Download this notebook. It is plain PyTorch, so it also runs in Jupyter, with the text beside it.
