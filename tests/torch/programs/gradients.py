"""Autograd: accumulation, hooks, Functions, second derivatives, and what it refuses."""

import torch


def refused(work):
    try:
        work()
    except RuntimeError:
        return "refused"
    return "allowed"


class Rounded(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, scale):
        ctx.save_for_backward(x)
        ctx.scale = scale
        return (x * scale).round(), x.abs()

    @staticmethod
    def backward(ctx, rounded, size):
        return rounded * ctx.scale + size * ctx.saved_tensors[0], None


torch.manual_seed(1)
w, b, x = torch.randn(3, 3, requires_grad=True), torch.zeros(3, requires_grad=True), torch.randn(5, 3)
for step in range(6):
    hidden = (x @ w + b).tanh()
    hidden.retain_grad()
    squashed = hidden * 2
    squashed.register_hook(lambda gradient: gradient.clamp(-0.05, 0.05))
    rounded, size = Rounded.apply(squashed + hidden, 4.0)
    loss = (rounded * size + hidden).mean() + hidden.detach().sum()
    if step % 2:
        print(loss.item())  # so that the gradient goes through values that have numbers already
    loss.backward()
    print(hidden.grad[0], w.grad[1], b.grad)
    w.data += -0.1 * (step + 1) * w.grad
    with torch.no_grad():
        b -= 0.1 * b.grad
        w[0].mul_(0.5)
    w.grad = None
    if step == 3:
        b.grad.zero_()

(slope,) = torch.autograd.grad((x @ w).sin().sum(), w, create_graph=True)
print(slope.detach(), torch.autograd.grad(slope.pow(2).sum(), w)[0], sep="\n")

moved = w - 0.1 * torch.autograd.grad((x @ w).exp().mean(), w)[0]
later = (x @ moved).pow(2).mean()
print(later.item())
later.backward()
print(w.grad, refused(later.backward))

filled = torch.zeros(2, 3)
filled[0] = w[1] * 2
filled[1, 1:] += b[:2]
filled.T[2] *= 3
print(*torch.autograd.grad(filled.pow(2).sum(), [w, b]), sep="\n")

twice = (w * w).sum()
twice.backward(retain_graph=True)
twice.backward()
print(w.grad, twice.is_leaf, w.is_leaf, w.grad_fn, refused(lambda: w.add_(1)), refused(lambda: w[0].zero_()))
print(refused((w * 2).backward), refused(x.sum().backward), refused(w.numpy))

changed = b * 2
changed.retain_grad()
changed.mul_(3).sum().backward()
choice = torch.distributions.Categorical(logits=w)
drawn = choice.sample((2,))
print(changed.grad, drawn, choice.log_prob(drawn).detach(), choice.entropy().detach(), sep="\n")
torch.testing.assert_close(torch.linalg.norm(w, dim=1), w.pow(2).sum(1).sqrt())

with torch.no_grad():
    view, product = w.T, w * 2
print(product.requires_grad, torch.no_grad()(torch.is_grad_enabled)(), torch.is_grad_enabled(), view.shape)

exact = torch.tensor([0.1, 0.2], dtype=torch.float64, requires_grad=True)
(exact**3).sum().backward()
print((exact.grad - 3 * exact.detach() ** 2).abs().max().item() < 1e-15, exact.grad.dtype)
