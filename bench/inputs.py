"""Builds the benchmark's inputs by repeating recorded fixtures."""

import base64
import json
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
SMALL_PLAN = FIXTURES / "otc/data-disk-grown/plan.json"
POOL = "opentelekomcloud_cce_node_pool_v3"
FILLER = "opentelekomcloud_dns_recordset_v2"
HOST = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def plan(folder: Path, resources: int, pool_every: int) -> Path:
    """One module for each resource. Every `pool_every`th is a replaced pool; the rest do not change."""
    document: Json = json.loads(SMALL_PLAN.read_text())
    replaced = document["resource_changes"][0]
    old = replaced["change"]["before"]
    masks: Json = {"after_unknown": {}, "before_sensitive": {}, "after_sensitive": {}}
    unchanged = {key: value for key, value in replaced.items() if key != "action_reason"}
    unchanged["change"] = {"actions": ["no-op"], "before": old, "after": old, **masks}
    kinds = [FILLER if number % pool_every else POOL for number in range(resources)]

    def placed(entry: Json, number: int) -> Json:
        return {**entry, "address": f"module.m{number}.{kinds[number]}.workers", "type": kinds[number]}

    for values in (document["planned_values"], document["prior_state"]["values"]):
        resource = values["root_module"]["resources"][0]
        modules = [{"address": f"module.m{n}", "resources": [placed(resource, n)]} for n in range(resources)]
        values["root_module"] = {"child_modules": modules}
    declared = document["configuration"]["root_module"]["resources"][0]
    document["configuration"]["root_module"] = {
        "module_calls": {
            f"m{n}": {
                "source": f"./m{n}",
                "module": {"resources": [{**declared, "address": f"{kind}.workers", "type": kind}]},
            }
            for n, kind in enumerate(kinds)
        }
    }
    document["resource_changes"] = [
        {**placed(replaced if kind == POOL else unchanged, n), "module_address": f"module.m{n}"}
        for n, kind in enumerate(kinds)
    ]
    document.pop("resource_drift", None)
    return write(folder / "plan.json", json.dumps(document, separators=(",", ":")))


def resources(folder: Path, size: int) -> list[str]:
    return [str(plan(folder, size, 100))]


def findings(folder: Path, size: int) -> list[str]:
    return [str(plan(folder, size, 1))]


def waivers(folder: Path, size: int) -> list[str]:
    """A waiver for each replaced pool, every other one with a wildcard."""
    addresses = [f"module.m{n}.{'*' if n % 2 else POOL}.workers" for n in range(size)]
    entries = (f'[[waiver]]\nrule = "pool-replace"\naddress = "{address}"\nreason = "x"\n' for address in addresses)
    return [*findings(folder, size), "--config", str(write(folder / "waivers.toml", "".join(entries)))]


def modules(folder: Path, size: int) -> list[str]:
    """Each pool in a module folder of its own, so that each needs its own source parsed."""
    source = SMALL_PLAN.with_name("main.tf").read_text()
    for number in range(size):
        write(folder / f"m{number}/main.tf", source)
    write(folder / "main.tf", "".join(f'module "m{n}" {{\n  source = "./m{n}"\n}}\n' for n in range(size)))
    return findings(folder, size)


def plans(folder: Path, size: int) -> list[str]:
    for number in range(size):
        write(folder / f"unit{number}/tfplan.json", SMALL_PLAN.read_text())
    return [str(folder)]


def nodes(folder: Path, size: int) -> list[str]:
    """One pool of `size` nodes, each with 30 pods and a Longhorn volume of three replicas."""
    recorded: list[Json] = json.loads((FIXTURES / "cluster/longhorn-on-unlabelled-pool/cluster.json").read_text())["items"]

    def sample(kind: str, namespace: str | None = None) -> str:
        items = (item for item in recorded if item["kind"] == kind)
        return json.dumps(next(item for item in items if namespace in (None, item["metadata"].get("namespace"))))

    node, volume, replica = sample("Node"), sample("PersistentVolume"), sample("Replica")
    daemon, stateful = sample("Pod", "kube-system"), sample("Pod", "shop")
    items: list[Json] = []

    def add(template: str, name: str, **spec: object) -> Json:
        item: Json = json.loads(template)
        item["metadata"]["name"] = name
        item["spec"].update(spec)
        items.append(item)
        return item

    for n in range(size):
        add(node, f"node-{n}")["metadata"]["labels"]["kubernetes.io/hostname"] = f"node-{n}"
        claim = {"namespace": "shop", "name": f"data-{n}"}
        add(volume, f"pv-{n}", claimRef=claim, csi={"driver": "driver.longhorn.io", "volumeHandle": f"pv-{n}"})
        for copy in range(3):
            add(replica, f"pv-{n}-r{copy}", volumeName=f"pv-{n}", nodeID=f"node-{(n + copy) % size}")
        add(daemon, f"agent-{n}", nodeName=f"node-{n}")
        for pod in range(29):
            item = add(stateful, f"app-{n}-{pod}", nodeName=f"node-{n}")
            item["metadata"]["ownerReferences"][0]["name"] = f"app-{n}-{pod}"
    dump = write(folder / "cluster.json", json.dumps({"kind": "List", "items": items}, indent=4))
    return [str(SMALL_PLAN), "--cluster", str(dump)]


def entry(address: str, kind: str, actions: list[str], before: Json | None, after: Json | None, **more: object) -> Json:
    change = {"actions": actions, "before": before, "after": after, **more}
    return {"address": address, "mode": "managed", "type": kind, "change": change}


def bare_plan(folder: Path, entries: list[Json]) -> list[str]:
    document = {"format_version": "1.2", "planned_values": {}, "resource_changes": entries}
    return [str(write(folder / "plan.json", json.dumps(document)))]


def pool(number: int, **more: object) -> Json:
    return {"id": f"p{number}", "name": f"p{number}", "cluster_id": "c", "flavor": "a", "initial_node_count": 3, **more}


def replaced(address: str, number: int) -> Json:
    return entry(address, POOL, ["delete", "create"], pool(number), pool(number, flavor="b"), replace_paths=[["flavor"]])


def large_secrets(folder: Path, size: int) -> list[str]:
    def secret(number: int) -> Json:
        value = {"data": base64.b64encode(random.Random(number).randbytes(192 << 10)).decode()}
        return entry(f"tls_bundle.s{number}", "tls_bundle", ["create"], None, value, after_sensitive={"data": True})

    return bare_plan(folder, [replaced(f"{POOL}.p", 0), *map(secret, range(size))])


def for_each_map(folder: Path, size: int) -> list[str]:
    pools = "".join(f"    k{n} = {{ flavor = var.large }}\n" for n in range(size))
    resource = f'resource "{POOL}" "p" {{\n  for_each = local.pools\n  flavor = each.value.flavor\n}}\n'
    write(folder / "main.tf", f"locals {{\n  pools = {{\n{pools}  }}\n}}\n{resource}")
    return bare_plan(folder, [replaced(f'{POOL}.p["k{n}"]', n) for n in range(size)])


def inline_pools(folder: Path, size: int) -> list[str]:
    def cluster(count: int) -> Json:
        return {"id": "c", "name": "c", "node_pool": [{"name": f"p{n}", "node_count": count} for n in range(size)]}

    kind = "google_container_cluster"
    return bare_plan(folder, [entry(f"{kind}.c", kind, ["update"], cluster(1), cluster(2))])


def renamed_module(folder: Path, size: int) -> list[str]:
    """Many clusters, each with a pool of the same name."""
    pools = [pool(n, name="workers", cluster_id=f"c{n}") for n in range(size)]
    old = [entry(f"module.a[{n}].{POOL}.p", POOL, ["delete"], values, None) for n, values in enumerate(pools)]
    new = [entry(f"module.b[{n}].{POOL}.p", POOL, ["create"], None, values) for n, values in enumerate(pools)]
    return bare_plan(folder, old + new)


def renamed_module_of_pools(folder: Path, size: int) -> list[str]:
    """One module that holds every pool."""
    pools = [pool(n) for n in range(size)]
    old = [entry(f"module.a.{POOL}.p[{n}]", POOL, ["delete"], values, None) for n, values in enumerate(pools)]
    new = [entry(f"module.b.{POOL}.p[{n}]", POOL, ["create"], None, values) for n, values in enumerate(pools)]
    return bare_plan(folder, old + new)


def cluster_with(folder: Path, size: int, objects: list[Json]) -> list[str]:
    """`size` nodes in replaced pools of 50, and the other objects."""

    def node(number: int) -> Json:
        labels = {"cce.cloud.com/cce-nodepool-id": f"p{number // 50}", "disk": "nvme"}
        return {"kind": "Node", "metadata": {"name": f"n{number}", "labels": labels}}

    dump = write(folder / "cluster.json", json.dumps({"kind": "List", "items": [*map(node, range(size)), *objects]}))
    return [*bare_plan(folder, [replaced(f"{POOL}.p{n}", n) for n in range(size // 50)]), "--cluster", str(dump)]


def budgets(folder: Path, size: int) -> list[str]:
    """As many budgets as nodes in one namespace, and ten pods for each."""

    def pod(number: int) -> Json:
        metadata = {"name": f"a{number}", "namespace": "shop", "labels": {"app": f"a{number // 10}"}}
        return {"kind": "Pod", "metadata": metadata, "spec": {"nodeName": f"n{number % size}"}}

    def budget(number: int) -> Json:
        spec = {"selector": {"matchLabels": {"app": f"a{number}"}}}
        return {"kind": "PodDisruptionBudget", "metadata": {"name": f"b{number}", "namespace": "shop"}, "spec": spec}

    return cluster_with(folder, size, [*map(pod, range(10 * size)), *map(budget, range(size))])


def volumes_by_label(folder: Path, size: int) -> list[str]:
    """Two local volumes for each node, tied to their pool by its label."""

    def volume(number: int) -> Json:
        need = {"key": "cce.cloud.com/cce-nodepool-id", "operator": "In", "values": [f"p{number // 100}"]}
        affinity = {"required": {"nodeSelectorTerms": [{"matchExpressions": [need]}]}}
        return {"kind": "PersistentVolume", "metadata": {"name": f"v{number}"}, "spec": {"local": {}, "nodeAffinity": affinity}}

    return cluster_with(folder, size, list(map(volume, range(2 * size))))


def busy_cluster(
    folder: Path, size: int, version: str | None, spec_of: Callable[[int, Json], Json], daemon_sets: int = 0
) -> list[str]:
    """A third of `size` nodes is rolled to `version`, or deleted. Each has 30 pods, of DaemonSets or in workloads of 20."""
    def group(version: str) -> Json:
        sizes = [{"min_size": 1, "desired_size": len(range(0, size, 3)), "max_size": size}]
        return {"cluster_name": "shop", "node_group_name": "old", "version": version, "scaling_config": sizes}

    def node(number: int) -> Json:
        pool_name = "rest" if number % 3 else "old"
        labels = {"eks.amazonaws.com/nodegroup": pool_name, HOST: f"n{number}", ZONE: f"z{number // 3 % 3}"}
        status = {"allocatable": {"cpu": "32", "memory": "64Gi", "pods": "110"}}
        return {"kind": "Node", "metadata": {"name": f"n{number}", "labels": labels}, "status": status}

    def pod(number: int) -> Json:
        kind, owner = ("DaemonSet", number // size) if number < daemon_sets * size else ("ReplicaSet", number // 20)
        labels = {"app": f"a{owner}"}
        owners = [{"kind": kind, "name": labels["app"]}]
        metadata = {"name": f"p{number}", "namespace": f"ns{owner % 2}", "labels": labels, "ownerReferences": owners}
        spec = {"nodeName": f"n{number % size}", "containers": [{"resources": {"requests": {"cpu": "400m"}}}]}
        status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
        return {"kind": "Pod", "metadata": metadata, "spec": spec | spec_of(owner, {"matchLabels": labels}), "status": status}

    items = [*map(node, range(size)), *map(pod, range(30 * size))]
    dump = write(folder / "cluster.json", json.dumps({"kind": "List", "items": items}))
    actions, after = (["update"], group(version)) if version else (["delete"], None)
    change = entry("aws_eks_node_group.old", "aws_eks_node_group", actions, group("1.32"), after)
    return [*bare_plan(folder, [change]), "--cluster", str(dump), "--cluster-id", "shop"]


def pending_pods(folder: Path, size: int) -> list[str]:
    """One workload in 50 has an anti-affinity, and waits for more room than any node has."""
    def spec_of(workload: int, own: Json) -> Json:
        apart = {"requiredDuringSchedulingIgnoredDuringExecution": [{"labelSelector": own, "topologyKey": HOST}]}
        containers = [{"resources": {"requests": {"cpu": "64"}}}]
        return {} if workload % 50 else {"nodeName": None, "affinity": {"podAntiAffinity": apart}, "containers": containers}

    return busy_cluster(folder, size, "1.33", spec_of)


def spread_pods(folder: Path, size: int) -> list[str]:
    def spec_of(_: int, own: Json) -> Json:
        spread = {"labelSelector": own, "topologyKey": ZONE, "maxSkew": 20, "whenUnsatisfiable": "DoNotSchedule"}
        return {"topologySpreadConstraints": [spread]}

    return busy_cluster(folder, size, None, spec_of)


def full_nodes(folder: Path, size: int) -> list[str]:
    """No node has room for another pod, so each displaced pod is tried on every node."""
    containers = [{"resources": {"requests": {"cpu": "1050m"}}}]
    return busy_cluster(folder, size, None, lambda *_: {"containers": containers}, daemon_sets=8)


def machines(folder: Path, size: int) -> list[str]:
    """Every machine is a Node, and one in ten is replaced. Five of them run etcd."""

    def machine(number: int) -> Json:
        labels = {"cluster": "shop", "engine": "k3s", "role": "control_plane_node" if number < 5 else "agent_node"}
        old: Json = {"id": str(number), "name": f"n{number}", "image": "a", "labels": labels}
        address = f"hcloud_server.node[{number}]"
        if number % 10:
            return entry(address, "hcloud_server", ["no-op"], old, old)
        return entry(address, "hcloud_server", ["delete", "create"], old, old | {"image": "b"}, replace_paths=[["image"]])

    def node(number: int) -> Json:
        return {"kind": "Node", "metadata": {"name": f"n{number}"}, "spec": {"providerID": f"hcloud://{number}"}}

    dump = write(folder / "cluster.json", json.dumps({"kind": "List", "items": list(map(node, range(size)))}))
    return [*bare_plan(folder, list(map(machine, range(size)))), "--cluster", str(dump)]


def deletions(folder: Path, size: int) -> list[str]:
    """`size` deleted keys, of which one in ten is still held by a pool of its own."""

    def key(number: int) -> str:
        return f"a85b38c7-0132-5304-b0d4-{number:012x}"

    kind = "opentelekomcloud_kms_key_v1"
    keys = [entry(f"{kind}.k[{n}]", kind, ["delete"], {"id": key(n), "key_alias": f"k{n}"}, None) for n in range(size)]
    pools = [pool(n, root_volume=[{"kms_id": key(n)}]) for n in range(0, size, 10)]
    return bare_plan(folder, keys + [entry(f"{POOL}.p[{n}]", POOL, ["no-op"], held, held) for n, held in enumerate(pools)])


# What grows, how to build it, and its smaller size. The larger is ten times that.
SERIES: dict[str, tuple[Callable[[Path, int], list[str]], int]] = {
    "resources": (resources, 2000),
    "replaced pools": (findings, 2000),
    "machines, each with its Node": (machines, 2000),
    "deletions, beside pools that hold their ids": (deletions, 2000),
    "waivers": (waivers, 1000),
    "modules with sources": (modules, 500),
    "plans in a folder": (plans, 500),
    "nodes, with 30 pods each": (nodes, 100),
    "secrets of 256 KB": (large_secrets, 4),
    "keys of a for_each map": (for_each_map, 500),
    "pools inside one cluster": (inline_pools, 500),
    "clusters in a renamed module": (renamed_module, 1000),
    "pools in one renamed module": (renamed_module_of_pools, 1000),
    "nodes and disruption budgets": (budgets, 500),
    "nodes, with volumes tied by a label": (volumes_by_label, 500),
    "nodes, rolled beside Pending pods": (pending_pods, 500),
    "nodes, whose pods spread over zones": (spread_pods, 500),
}

# The clusters that are audited. Each builder's arguments check a plan that takes a third of the nodes, or all.
AUDITED: dict[str, Callable[[Path, int], list[str]]] = {
    "pods that spread over zones": spread_pods,
    "Pending pods": pending_pods,
    "a Longhorn volume for each node": nodes,
    "no room on any node": full_nodes,
}
