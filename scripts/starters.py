"""Makes the starter texts from locked npm packages and stories.py, with an index that credits them."""

import hashlib
import json
from pathlib import Path

from cache import ROOT
from stories import stories

PACKAGES = ROOT / "node_modules" / "@stdlib"


def _moby_dick() -> str:
    folder = PACKAGES / "datasets-moby-dick" / "data"
    parts = [name for name in json.loads((folder / "file_list.json").read_bytes()) if name.startswith(("chap", "epi"))]
    return "\n\n".join((folder / name).read_text("utf-8").strip() for name in parts) + "\n"


def _names() -> str:
    files = [PACKAGES / f"datasets-{kind}-first-names-en" / "data" / "names.json" for kind in ("female", "male")]
    names = {name.strip() for file in files for name in json.loads(file.read_bytes())}
    # In the order of a hash, so that any stretch of the file is a fair sample of it.
    return "\n".join(sorted(names, key=lambda name: hashlib.sha256(name.encode()).digest())) + "\n"


STARTERS = [
    ("stories", "Simple stories", "Put together by a program, from sentences that an AI wrote for ChalkLM.", stories),
    ("names", "First names", "Grady Ward, Moby Word II, 2002. Packaged by the stdlib project (CC0).", _names),
    ("moby-dick", "Moby-Dick", "Herman Melville, 1851. Packaged by the stdlib project (CC0).", _moby_dick),
]


def gather(public: Path) -> None:
    (public / "assets").mkdir()
    index = []
    for name, title, credit, make in STARTERS:
        content = make().encode()
        url = f"assets/{name}-{hashlib.sha256(content).hexdigest()[:8]}.txt"
        (public / url).write_bytes(content)
        index.append(
            {"name": name, "title": title, "credit": credit, "file": f"{name}.txt", "bytes": len(content), "url": url}
        )
    (public / "datasets.json").write_text(json.dumps(index), "utf-8")
