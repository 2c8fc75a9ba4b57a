"""The rivals of the `chat` suite: transformers and peft. Takes a JSON job as its argument and prints a JSON result."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
import transformers
from torch import Tensor

from bench.paths import WHEELS
from bench.pytorch.step import time_steps
from bench.report import Result


def random_model(job: Result) -> Any:
    shape = {name: value for name, value in job["config"].items() if name != "model_type"}
    library: Any = transformers
    model = library.LlamaForCausalLM(library.LlamaConfig(**shape, bos_token_id=None, eos_token_id=None))
    return model.to(job["device"], getattr(torch, job["dtype"]))


def generate(job: Result) -> Result:
    """Whole replies with the reading of their prompts. With a static cache on a GPU, transformers compiles its step."""
    model, work, device = random_model(job).eval(), job["work"], job["device"]
    options = {"do_sample": True, "temperature": 0.8, "top_p": 0.9, "top_k": 0, "max_new_tokens": work["reply"]}
    options |= {"cache_implementation": "static"} if job.get("compiled") else {}

    def reply() -> int:
        prompt = torch.randint(model.config.vocab_size, (1, work["prompt"]), device=device)
        text = model.generate(prompt, attention_mask=torch.ones_like(prompt), **options)
        return len(text[0, work["prompt"] :].tolist())

    for _ in range(2 if job.get("compiled") else 1):
        reply()
    tokens, began = 0, time.perf_counter()
    while time.perf_counter() - began < job["seconds"]:
        tokens += reply()
    name = torch.cuda.get_device_name() if device == "cuda" else "CPU"
    rate = tokens / (time.perf_counter() - began)
    return {"tokens_a_second": rate, "adapter": f"{name} (transformers {transformers.__version__})"}


def lora_step(job: Result) -> Callable[[], Tensor]:
    sys.path[:0] = map(str, WHEELS.glob("*.whl"))
    import peft

    work, device, vocabulary = job["work"], job["device"], job["config"]["vocab_size"]
    adapter = peft.LoraConfig(r=work["rank"], lora_alpha=16, target_modules="all-linear")
    model = peft.get_peft_model(random_model(job), adapter).train()
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(trained, 3e-4, (0.9, 0.99), fused=True)

    def step() -> Tensor:
        ids = torch.randint(vocabulary, (work["batch"], work["window"]), device=device)
        loss: Tensor = model(input_ids=ids, labels=ids, use_cache=False).loss
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(trained, 1.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad(set_to_none=True)
        return loss.detach()

    return step


if __name__ == "__main__":
    asked = json.loads(sys.argv[1])
    if asked["measure"] == "generate":
        print(json.dumps(generate(asked)))
    else:
        print(json.dumps(time_steps(lambda: lora_step(asked), asked["device"], asked["seconds"])))
