"""Optimisers, schedules, clipping, data loaders and checkpoints."""

import io

import torch
from torch import nn, optim
from torch.optim import lr_scheduler as schedules
from torch.utils.data import DataLoader, TensorDataset, random_split

torch.manual_seed(5)
training, _ = random_split(TensorDataset(torch.randn(30, 6), torch.randint(3, (30,))), [0.75, 0.25])
CASES = [
    (lambda p: optim.SGD(p, 0.1), lambda o: schedules.StepLR(o, 2, 0.5)),
    (lambda p: optim.SGD(p, 0.1, 0.9, weight_decay=0.1, nesterov=True), lambda o: schedules.OneCycleLR(o, 0.3, 12)),
    (lambda p: optim.Adam(p, 0.05, weight_decay=0.1, amsgrad=True), lambda o: schedules.CosineAnnealingLR(o, 4, 0.01)),
    (lambda p: optim.RMSprop(p, momentum=0.5, centered=True), lambda o: schedules.CosineAnnealingWarmRestarts(o, 2, 2)),
    (lambda p: optim.Adagrad(p, 0.1, 0.1), lambda o: schedules.LambdaLR(o, lambda step: 1 / (1 + step))),
    (
        lambda p: optim.AdamW([{"params": next(p), "weight_decay": 0.5}, {"params": p, "lr": 0.1}], 0.03),
        lambda o: schedules.SequentialLR(o, [schedules.LinearLR(o, 0.1, 1, 3), schedules.ExponentialLR(o, 0.8)], [3]),
    ),
]
for make_optimiser, make_schedule in CASES:
    model = nn.Sequential(nn.Linear(6, 20), nn.Tanh(), nn.Linear(20, 3))
    schedule = make_schedule(optimiser := make_optimiser(model.parameters()))
    figures = []
    for _ in range(3):
        for x, y in DataLoader(training, batch_size=8, shuffle=True):
            optimiser.zero_grad()
            (loss := nn.functional.cross_entropy(model(x), y)).backward()
            figures += [loss, nn.utils.clip_grad_norm_(model.parameters(), 0.6)]
            optimiser.step()
            schedule.step()
        torch.save({"model": model.state_dict(), "optimiser": optimiser.state_dict()}, file := io.BytesIO())
        saved = torch.load(io.BytesIO(file.getvalue()))
        model.load_state_dict(saved["model"])
        optimiser.load_state_dict(saved["optimiser"])
    print([figure.item() for figure in figures], [100 * rate for rate in schedule.get_last_lr()])

plateau = schedules.ReduceLROnPlateau(optimiser := optim.SGD(model.parameters(), 1.0), patience=1, cooldown=1)
print([(plateau.step(loss), optimiser.param_groups[0]["lr"])[1] for loss in (3, 2, 2, 2, 2, 2, 2, 1)])
print(next(iter(DataLoader([{"n": n, "pair": (0.5, "a")} for n in range(3)], batch_size=2))))
