#!/usr/bin/env python3
"""Times poolguard beside conftest and jq, and on inputs ten times as large. Prints Markdown.

Needs hyperfine, conftest, jq and GNU time. Exits 1 if a target is missed.
"""

import json
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import inputs

HERE = Path(__file__).resolve().parent
POOLGUARD = [str(HERE.parent / "target/dist/poolguard"), "check"]
CONFTEST = ["conftest", "test", "--policy", str(HERE / "deny-pool-deletion.rego")]
JQ = ["jq", f'.resource_changes[] | select(.type == "{inputs.POOL}" and (.change.actions | index("delete"))) | .address']
ROUNDS = 7


class Turn(NamedTuple):
    command: list[str]
    runs: int


def timings(scratch: Path, command: list[str], runs: int) -> list[float]:
    """Wall times. The run for the peak memory has warmed the caches."""
    results = scratch / "hyperfine.json"
    options = ["--shell=none", "--ignore-failure", f"--runs={runs}", f"--export-json={results}"]
    subprocess.run(["hyperfine", *options, shlex.join(command)], cwd=scratch, check=True, capture_output=True)
    return list(json.loads(results.read_text())["results"][0]["times"])


def medians(scratch: Path, turns: list[Turn]) -> list[float]:
    """The commands take turns, so that a slow minute on a shared machine falls on all of them."""
    print(*(shlex.join(turn.command) for turn in turns), sep="\n", file=sys.stderr)
    times: list[list[float]] = [[] for _ in turns]
    for _ in range(ROUNDS):
        for own, turn in zip(times, turns):
            own += timings(scratch, turn.command, turn.runs)
    return [statistics.median(own) for own in times]


def peak_megabytes(scratch: Path, command: list[str], expected: str) -> float:
    """Also shows that the command does its work, since a quick failure would time well."""
    done = subprocess.run(["time", "--format=%M", *command], cwd=scratch, capture_output=True, text=True)
    if expected not in done.stdout or done.returncode > 1:
        sys.exit(f"{shlex.join(command)} did not print {expected!r}:\n{done.stderr}")
    return int(done.stderr.split()[-1]) * 1024 / 1e6


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def side_by_side(scratch: Path) -> list[str]:
    large = inputs.plan(scratch / "large", 20_000, 100)
    megabytes = large.stat().st_size / 1e6
    last_pool = f"module.m19900.{inputs.POOL}"
    rows = ["| Plan | Tool | Time | Peak memory | Against poolguard | Target |", "|---|---|---|---|---|---|"]
    for title, plan, own_says, others_say, rivals in (
        (f"20,000 resources, {megabytes:.0f} MB", large, "200 errors", last_pool, [(CONFTEST, 60, 1), (JQ, 0, 1)]),
        ("one pool, with source spans", inputs.SMALL_PLAN, "main.tf:16", inputs.POOL, [(CONFTEST, 12, 7)]),
    ):
        command = [*POOLGUARD, str(plan)]
        turns = [Turn([*rival, str(plan)], runs) for rival, _, runs in rivals]
        memory = peak_megabytes(scratch, command, own_says)
        peaks = [peak_megabytes(scratch, turn.command, others_say) for turn in turns]
        own, *times = medians(scratch, [Turn(command, 7), *turns])
        target = f"memory {memory / megabytes:.2f}× the file, at most 1.4×: {verdict(memory <= 1.4 * megabytes)}"
        rows.append(f"| {title} | poolguard | {own * 1000:,.1f} ms | {memory:,.0f} MB | | {target if plan == large else ''} |")
        for (rival, factor, _), memory, time in zip(rivals, peaks, times):
            target = f"at least {factor}×: {verdict(time >= factor * own)}" if factor else ""
            rows.append(f"| | {rival[0]} | {time * 1000:,.1f} ms | {memory:,.0f} MB | {time / own:.1f}× | {target} |")
    return rows


def growth(scratch: Path) -> list[str]:
    rows = ["| What grows | From | To | Time | Ratio, at most 12 | Peak memory |", "|---|---|---|---|---|---|"]
    for name, (build, size) in inputs.SERIES.items():
        commands = [[*POOLGUARD, *build(scratch / f"{build.__name__}-{count}", count)] for count in (size, 10 * size)]
        memory = max(peak_megabytes(scratch, command, "Checked") for command in commands)
        small, large = medians(scratch, [Turn(command, 1) for command in commands])
        ratio = f"{large / small:.1f}: {verdict(large <= 12 * small)}"
        rows.append(f"| {name} | {size:,} | {10 * size:,} | {small * 1000:,.0f} ms → {large * 1000:,.0f} ms | {ratio} | {memory:,.0f} MB |")
    return rows


def main() -> int:
    subprocess.run(["cargo", "build", "--profile=dist", "--locked"], cwd=HERE.parent, check=True)
    with tempfile.TemporaryDirectory() as scratch:
        report = "\n".join([*side_by_side(Path(scratch)), "", *growth(Path(scratch))])
    print(report)
    return int("MISSED" in report)


if __name__ == "__main__":
    sys.exit(main())
