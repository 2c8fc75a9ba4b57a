"""Opening the real page: seconds to the first step and from the click on Train, and bytes on the wire."""

from functools import partial
from pathlib import Path

from bench.lab import Lab, new_profile
from bench.report import Result

READING_SECONDS = 3
# For the run to end, the tuner to follow it, the offline copy to be made, and the browser to write its storage to disk.
STAYING_SECONDS = 20
FIGURES = {
    "usable_s": "usable, s",
    "device_s": "device chosen, s",
    "first_step_s": "first step, s",
    "click_s": "from the click, s",
    "wire_mb": "on the wire, MB",
}


def visit(lab: Lab, profile: Path, size: str, reading: float = 0, staying: float = 0) -> Result:
    """A new browser on a profile that may hold an earlier visit."""
    lab.server.sent.clear()
    job = {"address": f"/?preset={size}", "reading": reading, "staying": staying}
    result = lab.page("opening", "webgpu", job, 60, profile=profile)
    sent = sum(length for path, length in lab.server.sent if not path.startswith("/bench/"))
    return result if "error" in result else {**result, "wire_mb": sent / 1e6}


def run(lab: Lab) -> None:
    for size in lab.sizes("tiny", "small"):
        with new_profile() as profile, new_profile() as another:
            visits = {
                "first visit": partial(visit, lab, profile, size, staying=STAYING_SECONDS),
                "second visit": partial(visit, lab, profile, size),
                "first visit, after reading": partial(visit, lab, another, size, READING_SECONDS),
            }
            first, second, reader = found = [lab.case(f"{size} {name}", work) for name, work in visits.items()]
        rows = [[name, *map(result.get, FIGURES)] for name, result in zip(visits, found, strict=True)]
        lab.report.table(f"Opening the page, {size}", ["", *FIGURES.values()], rows)
        lab.report.target(f"{size}: seconds until usable, first visit", first.get("usable_s"), "<=", 1)
        lab.report.target(f"{size}: seconds to the first step, first visit", first.get("first_step_s"), "<=", 2.5)
        lab.report.target(f"{size}: seconds to the first step, second visit", second.get("first_step_s"), "<=", 1.5)
        lab.report.target(f"{size}: seconds from a click after reading to a loss", reader.get("click_s"), "<=", 0.5)
        lab.report.target(f"{size}: MB on the wire, first visit", first.get("wire_mb"), "<=", 14)
