"""`python -m bench [SUITE...]`. The exit status is 1 if a suite or one of our own cases failed."""

import io
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

from bench.building import build, pack
from bench.errors import BenchError
from bench.lab import Lab
from bench.options import Options, parse
from bench.paths import PAGES, SITE
from bench.report import Report
from bench.server import serving
from bench.suites import find_suites

Suite = Callable[[Lab], None]


def script(path: Path, arguments: list[str]) -> Suite:
    """A suite that runs one file, once for each of our contenders that is asked for."""
    source = path.read_text(encoding="utf-8")

    def run(lab: Lab) -> None:
        texts, argv = list(lab.texts()), [path.name, *arguments]
        for name in lab.contenders("ours-default"):
            lab.ours(name, "bench.worker.job:run_script", name, timeout=240, texts=texts, source=source, argv=argv)

    return run


def run_suites(options: Options, suites: dict[str, Suite]) -> bool:
    """Runs each suite, whatever became of the one before, and tells whether all went well."""
    well = True
    options.out.mkdir(parents=True, exist_ok=True)
    with serving({"/bench/": PAGES, "/texts/": options.texts, "/": SITE}) as server:
        for name, run in suites.items():
            print(f"\n== {name} ==")
            lab = Lab(options, server, Report(name))
            try:
                run(lab)
            except Exception as error:
                print(error if isinstance(error, BenchError) else traceback.format_exc(), file=sys.stderr)
                well = False
            lab.report.save(options.out)
            well &= not any("error" in case for label, case in lab.report.cases.items() if "peer" not in label)
    return well


def main() -> bool:
    modules = find_suites()
    options = parse(None, {name: str(module.__doc__).splitlines()[0] for name, module in modules.items()})
    match options.words:
        case ["pack", _]:
            suites = {}
        case ["script", file, *arguments]:
            suites = {"script": script(Path(file), arguments)}
        case names if modules.keys() >= set(names):
            suites = {name: modules[name].run for name in names or modules}
        case _:
            raise BenchError(f"Name some of {', '.join(modules)}; or `script FILE.py`; or `pack DIR`.")
    if options.build:
        build()
    if suites:
        return run_suites(options, suites)
    archive = pack(Path(options.words[1]), options.texts)
    print(f"{archive}: {archive.stat().st_size / 1e6:.1f} MB. Unpack it, and run `python -m bench` there.")
    return True


if __name__ == "__main__":
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A run that is killed has still printed what it found.
        sys.stdout.reconfigure(line_buffering=True, encoding="utf-8")
    try:
        sys.exit(not main())
    except (BenchError, OSError) as error:
        sys.exit(str(error))
