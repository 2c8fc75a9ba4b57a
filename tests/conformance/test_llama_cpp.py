"""Our GGUF files, run by llama.cpp. Its `llama-server` must be on PATH."""

import contextlib
import shutil
import subprocess
import tempfile
import time
import unicodedata

import httpx
import numpy as np
import pytest

import chalklm
from chalklm.data import Turn
from chalklm.data.framing import encode_chat_prompt
from tests.foreign.checkpoints import AS_GPT2, LLAMA3, PROMPT, QWEN2, QWEN3, TEXTS, YARN, save
from tests.foreign.llamas import TOKENISERS, make_tokeniser, save_llama

TURNS = [Turn("system", "the hen"), Turn("user", "the ox"), Turn("assistant", "the cat."), Turn("user", " saw\n")]


class Server:
    def __init__(self, client):
        self._client = client

    def ask(self, route, **request):
        return self._client.post(route, json=request).raise_for_status().json()

    def ids(self, text):
        return self.ask("/tokenize", content=text, add_special=True)["tokens"]

    def chat_ids(self, turns):
        return self.ids(self.ask("/apply-template", messages=[turn._asdict() for turn in turns])["prompt"])

    def write(self, prompt, tokens):
        return self.ask("/completion", prompt=prompt, n_predict=tokens, temperature=0)["content"]

    def reply(self, question, tokens):
        messages = [{"role": "user", "content": question}]
        answer = self.ask("/v1/chat/completions", messages=messages, max_tokens=tokens, temperature=0)
        return answer["choices"][0]["message"]["content"]

    def log_probabilities(self, ids, size):
        """It reports them only for a token that is a whole character, so it is made to write one."""
        bias = [[ids[0], 1000]]
        answer = self.ask("/completion", prompt=ids, n_predict=1, n_probs=size, temperature=0, logit_bias=bias)
        found = {each["id"]: each["logprob"] for each in answer["completion_probabilities"][0]["top_logprobs"]}
        return np.array([found[token] for token in range(size)])


@contextlib.contextmanager
def running(model, folder, f16=False):
    program = shutil.which("llama-server") or pytest.fail("Install llama.cpp, as .ci/run does.")
    model.export(folder / "m.gguf", "gguf", f16=f16)
    exact = ["--cache-type-k", "f32", "--cache-type-v", "f32", "--flash-attn", "off"]
    small = [
        "--threads",
        "1",
        "--ctx-size",
        "256",
        "--parallel",
        "1",
        "--no-warmup",
        "--offline",
        "--log-verbosity",
        "1",
    ]
    with (
        tempfile.TemporaryDirectory() as near,  # a socket's path must be short
        subprocess.Popen([program, "--model", folder / "m.gguf", "--host", f"{near}/a.sock", *exact, *small]) as server,
        httpx.Client(
            transport=httpx.HTTPTransport(uds=f"{near}/a.sock"), base_url="http://localhost", timeout=120
        ) as client,
    ):
        try:
            while not healthy(client):
                assert server.poll() is None, "llama.cpp did not load the file."
                time.sleep(0.05)
            yield Server(client)
        finally:
            server.kill()


def healthy(client):
    with contextlib.suppress(httpx.TransportError):
        return client.get("/health").is_success


@pytest.mark.parametrize(
    ("recipe", "kind", "framing", "changes"),
    [
        ("llama", "char", "text", {"adapter": True}),
        ("llama", "char", "conversations", LLAMA3 | {"bias": True, "tied": True}),
        ("llama", "llama-bpe", "conversations", YARN),
        ("llama", "llama-bpe", "documents", QWEN2 | YARN),
        ("llama", "gpt2", "conversations", QWEN3 | {"rope_scaling": "linear", "rope_factor": 2}),
        ("v1", "gpt2", "text", AS_GPT2),
    ],
)
def test_each_architecture_and_tokeniser_gives_our_ids_and_probabilities(tmp_path, recipe, kind, framing, changes):
    ours, tokeniser = save(tmp_path / "m.zip", recipe, kind, framing, context=256, **changes)
    logits = ours.logits(PROMPT * 3).astype(np.float64)
    with running(ours, tmp_path) as theirs:
        for text in filter(None, TEXTS):
            assert theirs.ids(text) == tokeniser.encode_prompt(text)
        if framing == "conversations":
            assert theirs.chat_ids(TURNS) == encode_chat_prompt(TURNS, tokeniser)
        found = theirs.log_probabilities(tokeniser.encode(PROMPT * 3).tolist(), tokeniser.size)
    tolerance = 1e-4 if recipe == "llama" else 5e-3  # its GELU is a table of f16
    np.testing.assert_allclose(found, logits - np.logaddexp.reduce(logits), atol=tolerance)


@pytest.mark.parametrize(("recipe", "changes"), [("llama", {}), ("v1", AS_GPT2)])
def test_f16_gives_nearly_our_probabilities(tmp_path, recipe, changes):
    ours, tokeniser = save(tmp_path / "m.zip", recipe, width=32, **changes)
    logits = ours.logits(PROMPT).astype(np.float64)
    with running(ours, tmp_path, f16=True) as theirs:
        found = theirs.log_probabilities(tokeniser.encode(PROMPT).tolist(), tokeniser.size)
    np.testing.assert_allclose(found, logits - np.logaddexp.reduce(logits), atol=2e-2)


@pytest.mark.parametrize("kind", TOKENISERS)
def test_each_pretrained_tokeniser_gives_its_own_ids(tmp_path, kind):
    save_llama(tmp_path / "in", tokeniser=(made := make_tokeniser(kind)))
    with running(chalklm.load(tmp_path / "in", backend="numpy"), tmp_path) as theirs:
        # llama.cpp does not compose accents. With SentencePiece it adds a space even before a space, and has no NUL.
        for text in [*(unicodedata.normalize("NFC", text).lstrip(" ").replace("\0", "") for text in TEXTS), "zebra"]:
            assert theirs.ids(text) == made.encode(text)
        if kind != "metaspace":
            wanted = made.apply_chat_template([turn._asdict() for turn in TURNS], add_generation_prompt=True)
            assert theirs.chat_ids(TURNS) == wanted["input_ids"]


def test_a_tuned_smollm2_gives_our_ids_and_our_reply(shared, tmp_path):
    ours, question = chalklm.load("HuggingFaceTB/SmolLM2-135M-Instruct", backend="numpy"), "Who are you?"
    before = ours.chat(question, max_tokens=12, temperature=0)
    talk = [{"role": "user", "content": question}, {"role": "assistant", "content": "A parrot, matey! Who asks?"}]
    ours.finetune(text=[talk] * 4, steps=4, batch=1, learning_rate=2e-3, warmup=0, validate_every=0)
    reply = ours.chat(question, max_tokens=12, temperature=0)
    assert reply != before
    text = (shared / "data" / "shakespeare.txt").read_text("utf-8")[:20_000] + "".join(TEXTS).replace("\r", "")
    text = unicodedata.normalize("NFC", text)
    with running(ours, tmp_path) as theirs:
        assert theirs.ids(text) == ours.tokeniser.encode(text)
        assert theirs.chat_ids(TURNS[1:]) == encode_chat_prompt(TURNS[1:], ours._session.run.tokeniser)
        assert theirs.reply(question, 12) == reply
        assert theirs.write("The capital of", 12) == ours.generate("The capital of", max_tokens=12, temperature=0)
    (tmp_path / "m.gguf").unlink()
    assert "{{ else }}<|im_start|>system\nYou are a helpful" in (tmp_path / "m.Modelfile").read_text("utf-8")


@pytest.mark.parametrize("tokeniser", ["char", "bpe"])
def test_a_model_from_scratch_writes_our_text(shared, tmp_path, tokeniser):
    """In f32, since f16 could tip a close choice."""
    text = (shared / "data" / "shakespeare.txt").read_text("utf-8")[:100_000]
    shape = {"preset": "mini", "context": 64, "batch": 8, "steps": 150, "vocabulary": 500}
    ours = chalklm.train(text=text, recipe="llama", tokeniser=tokeniser, backend="numpy", **shape)
    with running(ours, tmp_path) as theirs:
        assert theirs.ids(text[-20_000:]) == ours.tokeniser.encode(text[-20_000:])
        assert theirs.write("First Citizen:", 30) == ours.generate("First Citizen:", max_tokens=30, temperature=0)
