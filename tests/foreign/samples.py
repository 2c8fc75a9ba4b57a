"""Small models in other tools' formats, and a web server to fetch them from."""

import asyncio
import contextlib
import http.server
import io
import json
import re
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import safetensors.numpy

from chalklm.commands import export
from chalklm.files.foreign import peer_export
from chalklm.files.streaming import write_zip
from chalklm.models import GPT, GPTConfig
from chalklm.tokenisers import CharTokeniser
from tests.small import TEXT

UNICODE = [
    "Hello, world! It's 3.14159 o'clock; they'll've gone... DON'T",
    "  two  spaces,\ttabs\t\tand\r\nlines\n\n\n end  ",
    "naïve café, e\u0301, Hyvää päivää, İstanbul, ǅ ß ſ",
    "Привет, мир! Γειά σου. שלום مرحبا नमस्ते ภาษาไทย",
    "日本語のテキスト、中文。한국어 １２３ ²³ ½ Ⅷ ٣٤",
    "😀 👩\u200d👩\u200d👧 🇫🇮 𝒳 𠀀 €£¥ →→ ∑√ __init__ a_b",
    "\u00a0no\u2003break\u2028line\x85next\x1c\x1f\x00\ufeff\u200b\u3000 x",
    "",
]


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def changed(members, name, /, **changes):
    """With some entries of a JSON or safetensors member replaced. None takes one out."""
    load, save = (
        (json.loads, json.dumps) if name.endswith(".json") else (safetensors.numpy.load, safetensors.numpy.save)
    )
    content = save({key: value for key, value in (load(members[name]) | changes).items() if value is not None})
    return members | {name: content.encode() if isinstance(content, str) else content}


def random_weights(model, seed=0):
    """Large enough that every weight shows in the logits."""
    noise = np.random.default_rng(seed)
    return {
        name: (weight.value + 0.3 * noise.standard_normal(weight.shape)).astype(np.float32)
        for name, weight in model.parameters().items()
    }


def peer_files(seed=0):
    tokeniser, stream = CharTokeniser.train([TEXT]), io.BytesIO()
    model = GPT(GPTConfig(tokeniser.size, context=16, layers=1, heads=2, width=16))
    model.write_weights(random_weights(model, seed))
    finished(write_zip(stream, peer_export.peer_files(model, tokeniser, "visitor", half=False)))
    return unzipped(stream.getvalue())


def finished(work):
    with ThreadPoolExecutor(1) as thread:  # Playwright may be running an event loop in this one
        return thread.submit(asyncio.run, work).result()


async def sent(session, format, half=False):
    """An export, put together as the page does."""
    pieces = {}

    def keep(event):
        if isinstance(event, export.Piece):
            pieces[event.at] = event.content

    session.listeners.append(keep)
    await export.send(session, format, half)
    session.listeners.remove(keep)
    return b"".join(pieces.values())


def referring(members, address):
    """As the peer saves a model that it opened from an address: only the weights that have changed since."""
    members = changed(members, "meta.json", reference=address, name="changes")
    return changed(members, "model.safetensors", token_embedding=None)


def save_gpt2(folder):
    """A tiny GPT-2 that `transformers` and `tokenizers` made and saved."""
    import tokenizers
    import torch
    import transformers

    learner = tokenizers.ByteLevelBPETokenizer()
    learner.train_from_iterator([TEXT, *UNICODE * 2], 400, special_tokens=["<|endoftext|>"], show_progress=False)
    shape = {"n_positions": 16, "n_embd": 16, "n_layer": 1, "n_head": 2, "bos_token_id": 0, "eos_token_id": 0}
    torch.manual_seed(0)
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(vocab_size=learner.get_vocab_size(), **shape)).eval()
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.3)
    model.save_pretrained(folder)
    learner.save(str(folder / "tokenizer.json"))
    return model, learner


def last_logits(model, ids):
    import torch

    with torch.no_grad():
        return model(torch.tensor([ids])).logits[0, -1].numpy()


def breaking(content, limits, starts, gate=None):
    """A page that breaks off at each of `limits` in turn, once `gate` is set. `starts` gets where each try began."""

    def page(request):
        starts.append(int((request.headers["Range"] or "bytes=0-")[6:-1]))
        limit = limits.pop(0) if limits else None
        request.gate = limit and gate
        return content[:limit], len(content)

    return page


def pages_of(folder, path):
    return {f"{path}/{file.name}": file.read_bytes() for file in folder.iterdir()}


@contextlib.contextmanager
def website(pages):
    """Serves `pages` by path to any origin, and gives its address and the paths asked for.

    A page is bytes, a status, (bytes, the length that it claims), or a function of the request that gives one of those.
    A status may come with Hugging Face's code for the error, as "401 GatedRepo". Ranges are served.
    """
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        gate = None

        def do_GET(self):
            asked.append(self.path)
            with contextlib.suppress(ConnectionError):  # it may want only the beginning
                self.wfile.write(self.do_HEAD())
            if self.gate:
                self.gate.wait(120)

        def do_HEAD(self):
            page = pages.get(self.path, 404)
            page = page(self) if callable(page) else page
            status, _, code = str(page).partition(" ") if isinstance(page, int | str) else ("200", "", "")
            page = page if status == "200" else b""
            content, length = page if isinstance(page, tuple) else (page, len(page))
            start = re.fullmatch(r"bytes=(\d+)-", self.headers["Range"] or "") if status == "200" else None
            self.send_response(206 if start else int(status))
            start = int(start[1]) if start else 0
            headers = {"Content-Length": length - start, "ETag": f'"{length}"', "X-Repo-Commit": "0" * 40}
            headers |= {"Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "*", "X-Error-Code": code}
            headers |= {"Content-Range": f"bytes {start}-{length - 1}/{length}"} if start else {}
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            return memoryview(content)[start:]

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()
