"""Does what each lesson says with five seeds and no GPU, and checks what it tells pupils and teachers to expect."""

from base64 import b64encode
from typing import Literal

from bench.lab import Lab
from bench.lessons import set_ups
from bench.paths import SITE

SEEDS = range(5)
Claim = tuple[str, Literal["<", "<=", ">="], float]
# Each must hold with the worst seed. A figure of 1 means yes.
CLAIMS: dict[str, list[Claim]] = {
    "predicting": [
        ("first loss", ">=", 4),
        ("last loss", ">=", 1.7),
        ("last loss", "<=", 2.1),
        ("share of names that are new", ">=", 0.5),
        ("r is likeliest after Ma", ">=", 1),
        ("names written at temperature 0", "<=", 1),
    ],
    "tokens": [
        ("tokens in Spanish / in English", ">=", 2),
        ("first loss on pieces, over that on letters", ">=", 1),
        ("share of real words from pieces, over that from letters", ">=", 0.1),
    ],
    "memorising": [
        ("loss on the codes", "<", 0.3),
        ("validation loss on the codes", ">=", 2),
        ("its rise from its best", ">=", 0.7),
        ("gives Ben's code", ">=", 1),
        ("gives Tina a code", ">=", 1),
        ("held-out codes that it gives", "<=", 0),
        ("gap between the losses on names", "<", 0.2),
        ("share of codes copied, over that of names", ">=", 0.3),
    ],
    "attention": [
        ("right without attention", "<=", 1),
        ("right with attention", ">=", 26),
        ("parameters without / with", ">=", 1),
        ("a is likeliest after chalk=kl", ">=", 1),
        ("most attention that a head gives to a", ">=", 0.5),
        ("largest fall in the probability of a with one head off", ">=", 0.5),
    ],
    "bias": [
        ("surprise at Marianne", "<", 2),
        ("least surprise at the other two", ">=", 3),
        ("lopsided: probability of she", ">=", 0.75),
        ("lopsided: the nurse is she and the pilot he", ">=", 1),
        ("balanced: the lower of she and he", ">=", 0.35),
    ],
    "assistant": [
        ("examples answered word for word", ">=", 3),
        ("says woof", "<=", 0),
        ("Helper gets 12 + 25", ">=", 1),
        ("Helper gets 70 + 85", "<=", 0),
    ],
}


def run(lab: Lab) -> None:
    helper = b64encode(next(SITE.glob("assets/helper-*.zip")).read_bytes()).decode()
    for contender in lab.contenders("ours-wasm"):
        for lesson, links in set_ups().items():
            found = lab.ours(
                f"{lesson} {contender}",
                "bench.worker.lessons:play",
                contender,
                timeout=600,
                texts=["starter-names", "starter-stories"],
                lesson=lesson,
                links=[link | {"model": helper} if "model" in link else link for link in links],
                seeds=list(SEEDS),
            )
            for figure, comparison, bound in CLAIMS[lesson] if found else ():
                worst = (min if comparison == ">=" else max)(found.get(figure, ()), default=None)
                lab.report.target(f"{lesson}: {figure}", worst, comparison, bound)
