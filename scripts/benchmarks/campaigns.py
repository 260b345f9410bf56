"""Mutation campaigns on tilecore."""

import json

from .harness import ROOT, Bench, Command, Failed, heading, output, row


def mutate(bench: Bench) -> None:
    """One run each. Some mutants survive, so the command exits 1."""
    campaign, log = ROOT / "examples" / "tilecore" / "generated.toml", bench.scratch / "usage"
    heading("mutants", "caught", "time", "processor time", "peak memory")
    for sample in (110, 500):
        timed: Command = ["time", "-q", "-f", "%e %U %M", "-o", log, bench.binary]
        flags = [f"--sample={sample}", "--fresh", "--json"]
        report = json.loads(output([*timed, "mutate", campaign, *flags], code=1))
        if report["verdict"] != "survivors" or len(report["mutants"]) != sample:
            raise Failed(f"the campaign did not run its mutants: {report['diagnostics']}")
        wall, user, kilobytes = map(float, log.read_text().split())
        caught, megabytes = report["outcomes"]["caught"], kilobytes / 1024
        row(str(sample), str(caught), f"{wall:.1f} s", f"{user:.1f} s", f"{megabytes:.0f} MB")
