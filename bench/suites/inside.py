"""Steps a second in the real page, with the views that look inside closed and open."""

from functools import partial

from bench.contenders import CONTENDERS
from bench.lab import Lab
from bench.report import Result, ratio

CLOSED, DEFAULT = ("train", "sample"), ("inside", "forward-pass")
OTHERS = [("inside/step", "step-update"), ("inside/surprise", "mean-surprise"), ("inside/map", "kept")]
VISITS = [CLOSED, DEFAULT, CLOSED, DEFAULT, *OTHERS, CLOSED]
ENDLESS = 10**6  # steps


def speed(visits: list[Result]) -> float | None:
    return ratio(sum(visit["steps"] for visit in visits), sum(visit["seconds"] for visit in visits))


def compare(lab: Lab, preset: str, name: str) -> None:
    api, seconds = CONTENDERS[name].api, 2 * lab.options.seconds
    job = {"address": f"/?preset={preset}&backend={api}&steps={ENDLESS}&lang=en", "visits": VISITS, "seconds": seconds}
    result = lab.case(f"{preset} {name}", partial(lab.page, "inside", api, job, 60 + len(VISITS) * (seconds + 5)))
    visits: list[Result] = result.get("measured", [])
    closed, opened = ([visit for visit in visits if visit["view"] == view] for view, _ in (CLOSED, DEFAULT))
    rows = [
        [
            visit["view"],
            speed([visit]),
            ratio(speed([visit]), speed(closed)),
            (visit["pictures"] - 1) / visit["seconds"],
        ]
        for visit in visits
    ]
    headings = ["view", "steps a second", "of the speed when closed", "new pictures a second"]
    lab.report.table(f"Looking inside during training, {preset}, {name}", headings, rows)
    lab.report.target("speed with the default view open / closed", ratio(speed(opened), speed(closed)), ">=", 0.9)
    lab.report.target(
        "speed closed again / before any was opened", ratio(speed(closed[1:]), speed(closed[:1])), ">=", 0.97
    )


def run(lab: Lab) -> None:
    for preset in lab.sizes("tiny", "small"):
        for name in lab.contenders("ours-default"):
            compare(lab, preset, name)
