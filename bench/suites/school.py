"""The server under 30 first page loads, then 300 pupils reporting each second while 30 hand in 20 MB each."""

from bench.lab import Lab

FIGURES = {
    "pages_s": "30 first page loads, s",
    "uploads_s": "30 uploads, s",
    "p95_quiet_ms": "a report before the uploads, 95th percentile, ms",
    "p95_ms": "a report during them, 95th percentile, ms",
    "slowest_ms": "the slowest report, ms",
    "server_mb": "the server's peak, MB",
}


def run(lab: Lab) -> None:
    result = lab.case("school", lambda: lab.python("bench.classroom", {"pupils": 300, "uploads": 30}, 300))
    lab.report.table("One server on two cores", ["", ""], [[name, result.get(key)] for key, name in FIGURES.items()])
    print(*result.get("first_errors", []), sep="\n")
    lab.report.target("errors", result.get("errors"), "<=", 0)
    lab.report.target("ms for a report during the uploads, 95th percentile", result.get("p95_ms"), "<", 250)
    lab.report.target("the server's MB", result.get("server_mb"), "<", 300)
