"""One step of each method of fine-tuning, taken by our Run and again by PyTorch with `peft`.

PyTorch's side has the ids of `transformers`' chat template, reads one text at a time with no padding, and writes each
loss as its paper does.
"""

import numpy as np
import peft
import torch
import torch.nn.functional as F
import transformers

from chalklm.commands import device, library
from chalklm.commands.conversations import Message, learning_material
from chalklm.commands.session import Session
from chalklm.files.foreign.llama import llama_name
from chalklm.training.tuning import Request, Tuning
from tests.small import train

METHODS = "supervised", "dpo", "reinforce"
ROWS = [("Who saw the hen?", "the cat saw the hen.", "No."), ("And the ox?", "the dog.", "the ox bit the cat.")]
RATE, BETA, GROUP, CLIP = 1e-3, 0.2, 3, 0.05


def reward(question, answer):
    return sum(answer.encode()) % 7


def chat(question, *answers):
    return [{"role": "user", "content": question}, *({"role": "assistant", "content": each} for each in answers)]


async def our_step(folder, method, backend, changes):
    """From an adapter that is not at rest, so that both its halves have a gradient and the reference differs."""
    session = Session()
    await device.open(session, backend)
    await library.open_file(session, folder)
    sides = {"supervised": [[1]], "dpo": [[1], [2]], "reinforce": [[]]}[method]
    written = [[Message(**turn) for turn in chat(row[0], *(row[n] for n in side))] for row in ROWS for side in sides]
    settings = {"steps": 1, "batch": 2, "learning_rate": RATE, "beta": BETA, "group": GROUP, "answer_tokens": 5}
    settings |= {"precision": "f32", "clip": CLIP, "weight_decay": 0.1, "validate_every": 0} | changes
    request = Request(Tuning(rank=4, alpha=8, weights=("blocks.*",)), changes=settings, method=method)
    text = learning_material(session, written, method)
    run = await (await session.run_on_device()).finetuned(text, request, reward if method == "reinforce" else None)
    noise = np.random.default_rng(0)
    for _, b in run.adapter.pairs.values():
        b.write(0.02 * noise.standard_normal(b.shape))
    before = {name: np.array(values) for name, values in (await run.adapter.read_weights()).items()}
    await train(run)
    # After one step, AdamW's average is a known share of the clipped gradient.
    gradients = {name: await run.kept[f"{name}/mean"].read() / (1 - run.settings.beta1) for name in before}
    return run, before, gradients, await run.adapter.read_weights()


def their_loss(model, tokeniser, method, drawn):
    def ids_of(turns, **options):
        return tokeniser.apply_chat_template(turns, return_dict=False, **options)

    def logs(question, answer):
        """Of each token of the answer, with the adapter and without."""
        prompt = ids_of(chat(question), add_generation_prompt=True)
        if isinstance(answer, str):
            answer = ids_of(chat(question, answer))[len(prompt) :]
            answer = answer[: answer.index(tokeniser.eos_token_id) + 1]

        def read():
            logits = model(torch.tensor([prompt + answer])).logits[0, len(prompt) - 1 : -1]
            return logits.log_softmax(-1)[range(len(answer)), answer]

        with torch.no_grad(), model.disable_adapter():
            reference = read()
        return read(), reference

    if method == "supervised":
        return -torch.cat([logs(question, chosen)[0] for question, chosen, _ in ROWS]).mean()
    if method == "dpo":
        ratios = [[torch.sub(*logs(question, answer)).sum() for answer in answers] for question, *answers in ROWS]
        return torch.stack([-F.logsigmoid(BETA * (chosen - rejected)) for chosen, rejected in ratios]).mean()
    losses = []
    for question, *_ in ROWS:
        group = [answer.ids for answer in drawn if answer.question == question]
        texts = [answer.text for answer in drawn if answer.question == question]
        rewards = torch.tensor([float(reward(question, text)) for text in texts])
        assert len(group) == GROUP
        for ids, advantage in zip(group, (rewards - rewards.mean()) / (rewards.std(correction=0) + 1e-4), strict=True):
            policy, reference = logs(question, ids)
            ratio = (reference - policy).exp()
            losses.append(-advantage * policy + BETA * (ratio - ratio.log() - 1))
    assert len({answer.reward for answer in drawn}) > 1
    return torch.cat(losses).mean()


async def differences(folder, method, backend="numpy", **changes):
    """The largest of each kind: in the loss; in a gradient, as a share of its largest; in a weight, of the rate."""
    tokeniser = transformers.PreTrainedTokenizerFast.from_pretrained(folder)
    if method == "supervised":  # a longer window would go on into the next conversation's answer
        changes["window"] = max(len(tokeniser.apply_chat_template(chat(*row[:2]), return_dict=False)) for row in ROWS)
    run, before, gradients, after = await our_step(folder, method, backend, changes)
    base = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    model = peft.get_peft_model(base, peft.LoraConfig(r=4, lora_alpha=8, target_modules="all-linear"))
    weights = {}
    for name in before:
        layer = base.get_submodule(llama_name(name[:-2]).removesuffix(".weight"))
        weights[name] = getattr(layer, f"lora_{name[-1]}")["default"].weight
        weights[name].data = torch.tensor(before[name].T.copy())
    assert len(weights) == sum(weight.requires_grad for weight in model.parameters())
    loss = their_loss(model, tokeniser, method, run.driver.answers)
    loss.backward()
    assert torch.nn.utils.clip_grad_norm_(weights.values(), CLIP) > CLIP
    torch.optim.AdamW(weights.values(), RATE, (0.9, 0.99), weight_decay=0.1).step()
    found = {"loss": abs(run.history.losses[0] - loss.item()), "gradients": 0.0, "weights": 0.0}
    for name, weight in weights.items():
        gradient, new = weight.grad.numpy().T, weight.detach().numpy().T
        largest = np.abs(gradient).max()
        clear = np.abs(gradient) > 0.01 * largest  # Adam's first step is the gradient's sign, which is noise near 0
        found["gradients"] = max(found["gradients"], np.abs(gradients[name] - gradient).max() / largest)
        found["weights"] = max(found["weights"], np.abs(after[name] - new)[clear].max() / RATE)
    run.close()
    return found
