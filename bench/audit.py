#!/usr/bin/env python3
"""Times a full audit beside one check of the same cluster, and on a larger cluster. Prints Markdown.

Needs hyperfine and GNU time. Exits 1 if a target is missed.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import inputs
from run import HERE, POOLGUARD, Turn, medians, peak_megabytes, verdict

NODES = 1_000


def audit_of(check: list[str]) -> list[str]:
    return [POOLGUARD[0], "audit", "--cluster", check[check.index("--cluster") + 1]]


def rows(scratch: Path) -> list[str]:
    table = [
        "| 1,000 nodes and 30,000 pods, with | One check | Audit | Ratio, at most 20 | Twice the cluster, at most 3× | Peak memory |",
        "|---|---|---|---|---|---|",
    ]
    for name, build in inputs.AUDITED.items():
        check, larger = (build(scratch / f"{build.__name__}-{size}", size) for size in (NODES, 2 * NODES))
        commands = [[*POOLGUARD, *check], audit_of(check), audit_of(larger)]
        peaks = [peak_megabytes(scratch, command, says) for command, says in zip(commands, ("Checked", "scenarios", "scenarios"))]
        one, audit, twice = medians(scratch, [Turn(command, 1) for command in commands])
        ratios = f"{audit / one:.1f}: {verdict(audit <= 20 * one)} | {twice / audit:.1f}×: {verdict(twice <= 3 * audit)}"
        table.append(f"| {name} | {one * 1000:,.0f} ms | {audit * 1000:,.0f} ms | {ratios} | {peaks[1]:,.0f} MB |")
    return table


def main() -> int:
    subprocess.run(["cargo", "build", "--profile=dist", "--locked"], cwd=HERE.parent, check=True)
    with tempfile.TemporaryDirectory() as scratch:
        report = "\n".join(rows(Path(scratch)))
    print(report)
    return int("MISSED" in report)


if __name__ == "__main__":
    sys.exit(main())
