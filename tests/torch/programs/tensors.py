"""Dtypes, views, writing in place, indexing, printing and seeds."""

import copy

import numpy as np
import torch


def refused(work):
    try:
        work()
    except (RuntimeError, IndexError, ValueError, TypeError) as error:
        return type(error).__name__
    return "allowed"


torch.manual_seed(7)
print(torch.rand(3), torch.randn(5), torch.randn(2, 9), torch.randint(3, 90, (2, 2)), torch.randperm(9), sep="\n")
generator = torch.Generator().manual_seed(2147483647)
weights = torch.rand(6, generator=generator)
print(*(torch.multinomial(weights, n, again, generator=generator) for n, again in [(1, True), (9, True), (4, False)]))
print(torch.bernoulli(weights), torch.randint(2**40, (2,)), torch.rand(2, dtype=torch.float64))

whole, real = torch.arange(3), torch.ones(3)
print([x.dtype for x in (whole / 2, whole * 2.5, whole // 2, real * torch.tensor(2.0).double(), whole.int() + whole)])
print([x.dtype for x in (real.half() + 1, real.half() + real, (whole > 0).sum(), (whole > 0) + (whole > 1))])
print(torch.tensor([2**40]) + 1, torch.tensor([250], dtype=torch.uint8) + 10, torch.tensor([-1.7, 2.9]).long())

print(isinstance(whole, torch.LongTensor), isinstance(whole, torch.FloatTensor), real.type(torch.IntTensor))

# The same on the host and, through a weight that is detached, on the device.
for make in (lambda x: x, lambda x: torch.nn.Parameter(x).detach() * 1):
    x = make(torch.arange(24.0).view(2, 3, 4))
    row, turned = x[1, 1:], x.transpose(0, 2)
    row += 100
    turned[::2, 0] = -1.5
    x.view(-1)[5].zero_()
    x[x > 120] = float("-inf")
    x[[0, 1, 1], [2, 0, 0], 1] = torch.tensor([7.0, 8.0, 9.0])
    x[:, range(2), [0, 3]] -= 1
    print(x, row, turned.stride(), turned.is_contiguous(), x[:, None, [0, 2], 1:3].shape, sep="\n")
    print(x[torch.tensor([[0], [1]]), :, torch.tensor([0, -1])], x[..., -1].max(1), x[x > 110], sep="\n")
    print(refused(lambda: turned.view(-1)), refused(lambda: x[2]), refused(lambda: x[:, [3]]))  # noqa: B023
    print(refused(lambda: x[:1].expand(2, 3, 4).add_(1)), refused(lambda: x @ x), refused(lambda: x.long().add_(0.5)))  # noqa: B023
    kept, twin = x.clone(), copy.deepcopy(x)
    x.mul_(2)
    print(kept[0, 0], twin[0, 0], x[0, 0])

array = np.arange(4, dtype=np.float32)
shared = torch.from_numpy(array)
before = shared * torch.nn.Parameter(torch.ones(4))
array[0] = 5
shared[1] = 6
shared.numpy()[2] = 7
print(array, shared, before.detach())

print(torch.arange(2000).view(40, 50), torch.linspace(0, 1, 30), torch.tensor([1e-6, 1.0]), sep="\n")
print(torch.tensor([float("nan"), 2.0]), torch.zeros(0, 3), torch.tensor([True, False]), torch.tensor(3), sep="\n")
print(torch.ones(2, 12, requires_grad=True) * 0.5, torch.nn.Parameter(torch.ones(2)), f"{real.mean():.2f}", sep="\n")
print(torch.einsum("ij,kj->ik", real[None], torch.eye(3)), real.shape, torch.topk(weights, 2))
