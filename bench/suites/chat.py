"""SmolLM2-135M's shape: generation beside transformers, a LoRA step beside peft, and the GPU memory of both."""

from functools import partial

from bench.contenders import CONTENDERS
from bench.lab import Lab
from bench.report import Result, ratio
from bench.sizes import SIZES, SMOLLM2
from bench.suites.step import cell, finite_ms

# A reply's tokens; those of its prompt; those of the chat whose memory is taken; and a LoRA step's rows and length.
WORK = {"reply": 256, "prompt": 32, "chat": 1750, "batch": 4, "window": 256, "rank": 8}
SMALL_WORK = {"reply": 8, "prompt": 4, "chat": 40, "batch": 2, "window": 16, "rank": 2}
TIMEOUT = 180
RIVALS: dict[str, tuple[str, Result]] = {
    "transformers bf16": ("generate", {"dtype": "bfloat16"}),
    "transformers compiled": ("generate", {"dtype": "bfloat16", "compiled": True}),
    "peft f32": ("lora", {"dtype": "float32"}),
    "peft bf16": ("lora", {"dtype": "bfloat16"}),
}


def job_for(lab: Lab) -> Result:
    """With --sizes, a Llama of that size and little work, for trying the suite out."""
    if not lab.options.sizes:
        return {"config": SMOLLM2, "work": WORK, "seconds": lab.options.seconds}
    size = SIZES[lab.options.sizes[0]]
    config = SMOLLM2 | {"num_hidden_layers": size.layers, "num_attention_heads": size.heads, "num_key_value_heads": 1}
    config |= {"hidden_size": size.width, "intermediate_size": 2 * size.width, "vocab_size": size.vocab_size}
    return {"config": config, "work": SMALL_WORK, "seconds": lab.options.seconds}


def run(lab: Lab) -> None:
    job, names = job_for(lab), lab.contenders("ours-default", "pytorch")
    found: dict[str, dict[str, Result]] = {"generate": {}, "lora": {}, "chat_memory": {}, "lora_memory": {}}
    for name in (name for name in names if CONTENDERS[name].library == "ours"):
        for measure, storage in [*((measure, "bf16") for measure in found), ("generate", "q8"), ("chat_memory", "q8")]:
            if CONTENDERS[name].api == "webgpu" or not measure.endswith("memory"):  # only its buffers are counted
                row, function = f"{name} {storage}", f"bench.worker.chat:{measure}"
                found[measure][row] = lab.ours(
                    f"{measure} {row}", function, name, timeout=TIMEOUT, texts=(), storage=storage, **job
                )
    for row, (measure, how) in RIVALS.items() if "pytorch" in names else ():
        asked = job | how | {"measure": measure, "device": "cpu" if lab.options.software else "cuda"}
        found[measure][row] = lab.case(f"{measure} {row}", partial(lab.python, "bench.pytorch.chat", asked, TIMEOUT))

    def figure(measure: str, row: str, key: str) -> float | None:
        value: float | None = found[measure].get(row, {}).get(key)
        return value

    rows = [
        [
            row,
            figure("generate", row, "tokens_a_second"),
            cell(found["lora"].get(row, {})),
            figure("chat_memory", row, "peak_mb"),
            figure("lora_memory", row, "peak_mb"),
        ]
        for row in {**found["generate"], **found["lora"]}
    ]
    lab.report.table("A chat model", ["", "tokens a second", "LoRA step, ms", "MB to chat", "MB to tune"], rows)
    ours, target = f"{names[0]} bf16", lab.report.target
    rate, theirs = (figure("generate", row, "tokens_a_second") for row in (ours, "transformers bf16"))
    steps = {row: finite_ms(result) for row, result in found["lora"].items()}
    peft = min((ms for row, ms in steps.items() if ms and row.startswith("peft")), default=None)
    target("tokens a second", rate, ">=", 400)
    target("tokens a second / transformers'", ratio(rate, theirs), ">=", 1)
    target("a LoRA step / the faster of eager peft's", ratio(steps.get(ours), peft), "<", 1)
    target("MB to chat", figure("chat_memory", ours, "peak_mb"), "<=", 400)
    target("MB to tune", figure("lora_memory", ours, "peak_mb"), "<=", 1000)
