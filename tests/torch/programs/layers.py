"""Each layer's first weights, description, result and gradients."""

import torch
from torch import nn

torch.manual_seed(3)
x, ids = torch.randn(2, 5, 8), torch.tensor([[1, 0, 3], [3, 2, 0]])
future, padding = nn.Transformer.generate_square_subsequent_mask(5), torch.arange(5) >= torch.tensor([[5], [3]])
CASES = [
    (nn.Sequential(nn.Linear(8, 6), nn.GELU(), nn.LayerNorm(6), nn.GLU(), nn.RMSNorm(3), nn.ReLU(True)), [x], {}),
    (nn.Embedding(4, 3, padding_idx=0), [ids], {}),
    (nn.Sequential(nn.Conv1d(5, 4, 3, padding=2, dilation=2), nn.BatchNorm1d(4), nn.GroupNorm(2, 4)), [x], {}),
    (nn.RNN(8, 4, nonlinearity="relu"), [x], {}),
    (nn.GRU(8, 4, 2, batch_first=True), [x], {}),
    (nn.LSTM(8, 4, bidirectional=True, batch_first=True), [x], {}),
    (nn.LSTMCell(8, 4), [x[0]], {}),
    (nn.MultiheadAttention(8, 2), [x, x * 2, x], {}),
    (nn.MultiheadAttention(8, 2, batch_first=True), [x, x, x], {"attn_mask": future < 0, "key_padding_mask": padding}),
    (nn.TransformerEncoderLayer(8, 2, 16, 0.0, "gelu", batch_first=True, norm_first=True), [x, future, None, True], {}),
    (nn.Transformer(8, 2, 1, 2, 16, 0.0, batch_first=True), [x, x], {"tgt_mask": future}),
]
for layer, inputs, options in CASES:
    result = layer(*inputs, **options)
    result = result[0] if isinstance(result, tuple) else result
    (result * torch.randn(result.shape)).sum().backward()
    print(layer, list(layer.state_dict()), result.detach().flatten()[-4:].tolist(), sep="\n")
    print([(p.grad * torch.rand(p.shape)).sum().item() for p in layer.parameters()])

norm = CASES[2][0].eval()
print(norm[1].running_var.tolist(), norm[1].num_batches_tracked, norm(x).sum().item())

model = nn.ModuleDict({"blocks": nn.ModuleList([nn.Linear(2, 2) for _ in range(3)]), "drop": nn.Dropout(0.1)})
model.blocks[2].weight = model.blocks[0].weight
print(model, [name for name, _ in model.named_parameters()], model.load_state_dict(model.state_dict()))
hook = model.blocks[0].register_forward_hook(lambda module, inputs, output: output * 0 + 1)
print(model.blocks[0](torch.ones(2)).tolist(), hook.remove(), model.double().blocks[0].weight.dtype)

for name in ("xavier_uniform_", "kaiming_normal_", "trunc_normal_", "orthogonal_"):
    print(getattr(nn.init, name)(torch.empty(4, 5))[1].tolist())
loss = nn.CrossEntropyLoss(torch.rand(8), ignore_index=0, label_smoothing=0.1)
print(loss(x[:, :3].transpose(1, 2), ids).item(), nn.utils.rnn.pad_sequence([ids[0], ids[1, :1]], batch_first=True))
