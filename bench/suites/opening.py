"""Opening the real page: seconds until it is usable and to the first step, and bytes on the wire."""

from functools import partial
from pathlib import Path

from bench.lab import Lab, new_profile
from bench.report import Result


def visit(lab: Lab, profile: Path) -> Result:
    """A new browser on a profile that may hold an earlier visit."""
    lab.server.sent.clear()
    result = lab.page("opening", "webgpu", {"address": "/?preset=tiny"}, 40, profile=profile)
    sent = sum(size for path, size in lab.server.sent if not path.startswith("/bench/"))
    return {**result, "wire_mb": sent / 1e6}


def run(lab: Lab) -> None:
    with new_profile() as profile:
        first, second = (lab.case(f"{nth} visit", partial(visit, lab, profile)) for nth in ("first", "second"))
    figures = ("usable_s", "first_step_s", "wire_mb")
    rows = [["first visit", *map(first.get, figures)], ["second visit", *map(second.get, figures)]]
    lab.report.table("Opening the page, tiny", ["", "usable, s", "first step, s", "on the wire, MB"], rows)
    lab.report.target("seconds until usable, first visit", first.get("usable_s"), "<=", 1)
    lab.report.target("seconds to the first step, second visit", second.get("first_step_s"), "<=", 4)
    lab.report.target("MB on the wire, first visit", None if "error" in first else first.get("wire_mb"), "<=", 15)
