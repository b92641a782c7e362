"""A real API server on loopback, and the time that kube-scheduler takes to bind pods there."""

import http.client
import json
import socket
import ssl
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from inputs import Json

TOKEN = "benchmark"
WRITERS = 8


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


@contextmanager
def running(folder: Path, command: str) -> Iterator[None]:
    with open(folder / f"{command.split()[0]}.log", "w") as log:
        process = subprocess.Popen(command.split(), cwd=folder, stdout=log, stderr=log)
    try:
        yield
    finally:
        process.kill()
        process.wait()


class Api:
    def __init__(self, port: int) -> None:
        self.port = port
        self.headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}

    def connect(self) -> http.client.HTTPSConnection:
        trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        trusting.check_hostname, trusting.verify_mode = False, ssl.CERT_NONE
        return http.client.HTTPSConnection("127.0.0.1", self.port, context=trusting)

    def get(self, path: str) -> http.client.HTTPResponse:
        connection = self.connect()
        connection.request("GET", path, headers=self.headers)
        return connection.getresponse()

    def wait_until_ready(self) -> None:
        for _ in range(600):
            try:
                if self.get("/api/v1/namespaces/default").status == 200:
                    return
            except OSError:
                pass
            time.sleep(0.2)
        raise TimeoutError("kube-apiserver did not come up")

    def create(self, path: str, objects: list[Json]) -> None:
        def write(share: int) -> None:
            connection = self.connect()
            for item in objects[share::WRITERS]:
                connection.request("POST", path, json.dumps(item), self.headers)
                answer = connection.getresponse()
                said = answer.read()
                if answer.status != 201:
                    raise RuntimeError(said.decode())

        with ThreadPoolExecutor(WRITERS) as writers:
            list(writers.map(write, range(WRITERS)))


def seconds_to_bind(folder: Path, nodes: list[Json], pods: list[Json]) -> float:
    """From the first binding to the last, of the pods that have no node. The scheduler has no rate limit."""
    client, peer, api = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", Api(free_port())
    subprocess.run(["openssl", "genrsa", "-out", "accounts.key", "2048"], cwd=folder, check=True, capture_output=True)
    (folder / "tokens.csv").write_text(f"{TOKEN},admin,1,system:masters\n")
    cluster = {"server": f"https://127.0.0.1:{api.port}", "insecure-skip-tls-verify": True}
    kubeconfig = {
        "clusters": [{"name": "own", "cluster": cluster}],
        "users": [{"name": "own", "user": {"token": TOKEN}}],
        "contexts": [{"name": "own", "context": {"cluster": "own", "user": "own"}}],
        "current-context": "own",
    }
    (folder / "kubeconfig").write_text(json.dumps(kubeconfig))
    etcd = f"""etcd --data-dir=etcd-data --unsafe-no-fsync --listen-client-urls={client} --advertise-client-urls={client}
        --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"""
    server = f"""kube-apiserver --etcd-servers={client} --bind-address=127.0.0.1 --advertise-address=127.0.0.1
        --secure-port={api.port} --cert-dir=certificates --endpoint-reconciler-type=none --token-auth-file=tokens.csv
        --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key
        --service-account-issuer=https://127.0.0.1 --disable-admission-plugins=ServiceAccount,TaintNodesByCondition"""
    scheduler = "kube-scheduler --kubeconfig=kubeconfig --leader-elect=false --secure-port=0 --kube-api-qps=100000 --kube-api-burst=100000"
    with ExitStack() as programs:
        programs.enter_context(running(folder, etcd))
        programs.enter_context(running(folder, server))
        api.wait_until_ready()
        api.create("/api/v1/nodes", nodes)
        api.create("/api/v1/namespaces/default/pods", pods)
        # A pod leaves this watch when it is bound.
        events = api.get("/api/v1/pods?watch=1&fieldSelector=spec.nodeName%3D")
        programs.enter_context(running(folder, scheduler))
        bindings = (time.monotonic() for line in events if line.startswith(b'{"type":"DELETED"'))
        times = [next(bindings) for pod in pods if "nodeName" not in pod["spec"]]
    return times[-1] - times[0]
