"""Tokens a second when sampling one text from a warm model, within its context."""

from bench.lab import Lab
from bench.report import ratio


def run(lab: Lab) -> None:
    sizes, contenders = lab.sizes("small", "base"), lab.contenders("ours", "peer")
    rates = {
        name: {size: lab.measure("generate", name, size, timeout=60).get("tokens_a_second") for size in sizes}
        for name in contenders
    }
    lab.report.table("Tokens a second", ["", *sizes], [[name, *row.values()] for name, row in rates.items()])
    for size in sizes if {"ours", "peer"} <= rates.keys() else ():
        lab.report.target(f"{size}: ours / the peer", ratio(rates["ours"][size], rates["peer"][size]), ">=", 10)
