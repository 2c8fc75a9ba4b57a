"""Batches of unequal length, classifiers of sentences, and what is done with embeddings."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.autograd.functional import jacobian
from torch.nn.utils.rnn import pack_padded_sequence, pack_sequence, pad_packed_sequence
from torch.utils.checkpoint import checkpoint


def show(layer, *results):
    sum((each * torch.randn(each.shape)).sum() for each in results).backward()
    print(layer, list(layer.state_dict()), *(each.detach().flatten()[::7].tolist() for each in results), sep="\n")
    print([(p.grad * torch.rand(p.shape)).sum().item() for p in layer.parameters()])


torch.manual_seed(5)
x, lengths = torch.randn(3, 5, 4), torch.tensor([2, 5, 3])
packed = pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False)
print(packed.data[:, 0], *packed[1:], pack_sequence([torch.tensor([1, 2, 3]), torch.tensor([4])]))
for layer in nn.LSTM(4, 3, 2, bidirectional=True), nn.GRU(4, 3, batch_first=True):
    outputs, state = layer(packed, None if isinstance(layer, nn.LSTM) else torch.randn(1, 3, 3))
    padded, found = pad_packed_sequence(outputs, True, -1.0, total_length=6)
    print(padded.shape, found)
    show(layer, padded, *state)

# With padding on the left and a causal mask, a row's first tokens may see nothing.
layer = nn.TransformerEncoderLayer(4, 2, 8, 0.0, batch_first=True)
show(layer, layer(x, torch.ones(5, 5).triu(1).bool(), torch.arange(5) < 5 - lengths[:, None]))
layer = nn.MultiheadAttention(4, 2, kdim=3, vdim=2, batch_first=True)
show(layer, *layer(x, x[..., :3], x[..., :2]))

layer = nn.Sequential(nn.Conv1d(5, 3, 2), nn.MaxPool1d(2, 1, 1)) + nn.Sequential(
    nn.AvgPool1d(2), nn.AdaptiveMaxPool1d(1)
)
show(layer, checkpoint(layer, x, use_reentrant=False))
for mode in "mean", "sum":
    layer = nn.EmbeddingBag(6, 3, mode=mode)
    show(layer, layer(torch.tensor([1, 2, 2, 5, 0]), torch.tensor([0, 3, 3])), layer(torch.tensor([[1, 4]])))

ids = torch.arange(8)
windows = ids.unfold(0, 3, 2)
ids[2] = 9
print(windows, windows.is_contiguous(), windows.nbytes, torch.ones(2, 3).fill_diagonal_(0))
print(nn.CrossEntropyLoss()(input=x[0], target=torch.tensor([0, 1, 2, 3, 0])).item())

print(np.exp(x[0, 0]), np.mean([x.sum(), x.mean()]).item())

print(reversed(lengths), torch.tensor([x.max(), 2, 0.5]), torch.tensor([lengths[0], 0.5]))

table = nn.Embedding(300, 16).weight
_, strengths, axes = torch.linalg.svd(table - table.mean(0), full_matrices=False)
print(strengths[:3].tolist(), (table @ axes[:2].T)[0].abs().tolist(), torch.cdist(table, -table)[7, :3].tolist())

holder = nn.Module()
holder.named = nn.ParameterDict({"b": nn.Parameter(torch.ones(2, 3)), "a": nn.Parameter(torch.ones(1))})
holder.listed, holder.layers = nn.ParameterList([torch.ones(2)]), nn.ModuleDict({"b": nn.ReLU(), "a": nn.Tanh()})
holder.mask, holder.scratch = nn.Buffer(torch.ones(2)), nn.Buffer(torch.ones(2), persistent=False)
print(holder, list(holder.state_dict()), len(list(holder.buffers())), holder.layers.pop("b"), list(holder.layers))

print(
    jacobian(lambda logits: F.softmax(logits, 0), x[0, 0]),
    jacobian(lambda a, b: (a * b, a), (x[0, 0, :2], x[1, 0, :2])),
)


class Square(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, slope):
        ctx.save_for_backward(x)
        ctx.slope = slope
        return x * x

    @staticmethod
    def backward(ctx, gradient):
        return ctx.slope * ctx.saved_tensors[0] * gradient, None


point = torch.randn(2, 2, dtype=torch.float64, requires_grad=True)
print([torch.autograd.gradcheck(Square.apply, (point, slope), raise_exception=False) for slope in (2, 2.1)], point.grad)
