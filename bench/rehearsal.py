#!/usr/bin/env python3
"""Times the rehearsal beside kube-scheduler, and reads the largest cluster's dump. Prints Markdown.

Needs hyperfine, GNU time, openssl, etcd, kube-apiserver and kube-scheduler. Exits 1 if a target is missed.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import control_plane
import inputs
from inputs import Json
from run import HERE, POOLGUARD, Turn, medians, peak_megabytes, verdict

PODS_ON_A_NODE = 30
REPLICAS = 20
NODES = 1_000


def is_doomed(node: int) -> bool:
    return node % 3 == 0


def node(number: int, states_size: bool = True) -> Json:
    labels = {"cce.cloud.com/cce-nodepool-id": "p0" if is_doomed(number) else "p1", "kubernetes.io/hostname": f"n{number}"}
    status = {"allocatable": {"cpu": "16", "memory": "64Gi", "pods": "110"}} if states_size else {}
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": f"n{number}", "labels": labels}, "status": status}


def pods(size: int, variables: int = 0) -> Iterator[Json]:
    """Workloads of 20 replicas, one in ten with an anti-affinity. `variables` pads them as real pods are padded."""
    for number in range(size * PODS_ON_A_NODE):
        workload = number // REPLICAS
        labels = {"app": f"app-{workload}"}
        requests = {"cpu": f"{100 + workload % 4 * 100}m", "memory": "512Mi"}
        environment = [{"name": f"SETTING_{n}", "value": "x" * 120} for n in range(variables)]
        container = {"name": "main", "image": "none", "env": environment, "resources": {"requests": requests}}
        spec: Json = {"nodeName": f"n{number % size}", "containers": [container]}
        if workload % 10 == 0:
            term = {"labelSelector": {"matchLabels": labels}, "topologyKey": "kubernetes.io/hostname"}
            spec["affinity"] = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": labels["app"], "uid": str(workload)}
        metadata = {"name": f"pod-{number}", "namespace": "default", "labels": labels, "ownerReferences": [owner]}
        yield {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def check(folder: Path, items: Iterable[Json]) -> list[str]:
    """The command that checks the deletion of the doomed nodes' pool."""
    entry = inputs.replaced(f"{inputs.POOL}.p0", 0)
    entry["change"] = {"actions": ["delete"], "before": entry["change"]["before"], "after": None}
    plan = inputs.bare_plan(folder, [entry])
    with open(folder / "cluster.json", "w") as dump:
        dump.write('{"kind": "List", "items": [')
        dump.writelines(f"{',' if position else ''}{json.dumps(item)}\n" for position, item in enumerate(items))
        dump.write("]}")
    return [*POOLGUARD, *plan, "--cluster", str(folder / "cluster.json")]


def turn(scratch: Path, size: int, states_size: bool) -> Turn:
    command = check(scratch / f"{size}-{states_size}", chain((node(n, states_size) for n in range(size)), pods(size)))
    peak_megabytes(scratch, command, "and all fit" if states_size else "No rehearsal was made")
    return Turn(command, 2 if size == NODES else 1)


def scheduler_seconds(scratch: Path) -> float:
    displaced = list(pods(NODES))
    for pod in displaced:
        if is_doomed(int(pod["spec"]["nodeName"][1:])):
            del pod["spec"]["nodeName"]
    return control_plane.seconds_to_bind(scratch, [node(n) for n in range(NODES) if not is_doomed(n)], displaced)


def largest_dump(scratch: Path) -> str:
    command = check(scratch / "largest", chain(map(node, range(5 * NODES)), pods(5 * NODES, variables=95)))
    gigabytes, start = (scratch / "largest/cluster.json").stat().st_size / 1e9, time.monotonic()
    memory = peak_megabytes(scratch, command, "and all fit")
    took = f"{time.monotonic() - start:.0f} s, {memory:,.0f} MB"
    return f"| the same with pods of 15 kB, a dump of {gigabytes:.1f} GB | {took} | under 500 MB: {verdict(memory < 500)} |"


def rows(scratch: Path) -> list[str]:
    turns = [turn(scratch, NODES, True), turn(scratch, NODES, False), turn(scratch, 5 * NODES, True)]
    whole, unrehearsed, larger = medians(scratch, turns)
    rehearsal, scheduler = whole - unrehearsed, scheduler_seconds(scratch)
    return [
        "| What | Time | Target |",
        "|---|---|---|",
        f"| kube-scheduler binds the displaced pods | {scheduler:.1f} s | |",
        f"| the rehearsal | {rehearsal * 1000:,.0f} ms | {scheduler / rehearsal:,.0f}× as fast, at least 100×: {verdict(0 < 100 * rehearsal <= scheduler)} |",
        f"| the whole check, which also reads the dump | {whole * 1000:,.0f} ms | {scheduler / whole:,.0f}× as fast |",
        f"| the whole check of five times the cluster | {larger * 1000:,.0f} ms | {larger / whole:.1f}× as long, at most 8×: {verdict(larger <= 8 * whole)} |",
        largest_dump(scratch),
    ]


def main() -> int:
    subprocess.run(["cargo", "build", "--profile=dist", "--locked"], cwd=HERE.parent, check=True)
    with tempfile.TemporaryDirectory() as scratch:
        report = "\n".join(rows(Path(scratch)))
    print(report)
    return int("MISSED" in report)


if __name__ == "__main__":
    sys.exit(main())
