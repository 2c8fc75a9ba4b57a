"""A GPT with attention written out by hand: trained, then sampled with and without a cache of keys and values."""

import torch
from torch import nn
from torch.nn import functional

WIDTH, CONTEXT, TOKENS = 16, 24, 20


class Head(nn.Module):
    def __init__(self):
        super().__init__()
        self.query, self.key, self.value = (nn.Linear(WIDTH, WIDTH // 2) for _ in range(3))
        self.register_buffer("future", torch.ones(CONTEXT, CONTEXT).triu(1))
        self.cache = None

    def forward(self, x):
        q, k, v, length = self.query(x), self.key(x), self.value(x), x.shape[1]
        if self.cache is not None:
            self.cache = k, v = [torch.cat([old, new], 1) for old, new in zip(self.cache, (k, v), strict=True)]
        scores = q @ k.transpose(1, 2)
        if self.cache is None:
            scores.masked_fill_(self.future.bool()[:length, :length], -torch.inf)
        return torch.softmax(scores / 3, -1) @ v


class GPT(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens, self.positions = nn.Embedding(TOKENS, WIDTH), nn.Parameter(torch.randn(CONTEXT, WIDTH))
        self.heads, self.norm, self.out = nn.ModuleList([Head(), Head()]), nn.LayerNorm(WIDTH), nn.Linear(WIDTH, TOKENS)

    def forward(self, ids, start=0):
        x = self.tokens(ids) + self.positions[start : start + ids.shape[1]]
        return self.out(self.norm(x + torch.cat([head(x) for head in self.heads], -1)))


torch.manual_seed(11)
model, data = GPT(), torch.arange(400) ** 2 % 19
optimiser = torch.optim.AdamW(model.parameters(), 0.02)
for _ in range(8):
    windows = torch.stack([data[at : at + CONTEXT + 1] for at in torch.randint(300, (4,))])
    loss = functional.cross_entropy(model(windows[:, :-1]).flatten(0, 1), windows[:, 1:].flatten())
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    print(loss.item())

ids = data[None, :2]
for _ in range(CONTEXT + 3):
    probabilities = model(ids[:, -CONTEXT:])[:, -1].softmax(-1)
    ids = torch.cat([ids, torch.multinomial(probabilities, 1)], 1)
print(ids.tolist(), probabilities.tolist())

for head in model.heads:
    head.cache = [torch.zeros(2, 0, WIDTH // 2)] * 2
with torch.no_grad():
    print([model(data[n : n + 2, None], n)[1, 0, 3].item() for n in range(CONTEXT)])
