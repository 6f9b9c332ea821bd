"""Applies deploy/kubernetes to a real API server, then runs each container's command as a plain process.

Needs etcd, kube-apiserver, kubectl and openssl, and the hub for the example's model.
"""

import gzip
import json
import os
import secrets
import shutil
import subprocess
from pathlib import Path
from typing import Any

from scripts.deploy.loopback import (
    CORPUS,
    DEPLOY,
    Bench,
    call,
    eventually,
    expect,
    expect_time_to_stop,
    free_address,
    open_bench,
    run,
)


class Cluster:
    """An API server with no nodes, which refuses what the `restricted` Pod Security Standard does."""

    def __init__(self, bench: Bench) -> None:
        store, peers, address = f"http://{free_address()}", f"http://{free_address()}", free_address()
        bench.start(
            "etcd", f"--listen-client-urls={store}", f"--advertise-client-urls={store}", f"--listen-peer-urls={peers}",
            f"--initial-advertise-peer-urls={peers}", f"--initial-cluster=default={peers}",
        )  # fmt: skip
        token, (host, port) = secrets.token_hex(), address.split(":")
        key = bench.write("accounts.key", run("openssl", "genrsa", "2048"))
        tokens = bench.write("tokens.csv", f"{token},check,1,system:masters")
        bench.start(
            "kube-apiserver", f"--etcd-servers={store}", f"--bind-address={host}", f"--secure-port={port}",
            f"--advertise-address={host}", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
            "--cert-dir=.", f"--token-auth-file={tokens}", f"--service-account-issuer=https://{address}",
            f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}",
        )  # fmt: skip
        self.kubectl = [
            "kubectl", f"--kubeconfig={bench.write('kubeconfig', '')}", f"--cache-dir={bench.folder}",
            f"--server=https://{address}", f"--certificate-authority={bench.folder}/apiserver.crt", f"--token={token}",
            "--namespace=tokend", "--warnings-as-errors",
        ]  # fmt: skip
        probe = [*self.kubectl, "get", "--raw=/readyz"]
        eventually("the API server is ready", lambda: subprocess.run(probe, capture_output=True).returncode == 0)
        run(*self.kubectl, "create", "namespace", "tokend")
        run(*self.kubectl, "label", "namespace", "tokend", "pod-security.kubernetes.io/warn=restricted")

    def apply(self, name: str) -> dict[str, Any]:
        """The objects as they were stored, by kind."""
        flags = ["--server-side", "--validate=strict", "--output=json", f"--kustomize={DEPLOY / 'kubernetes' / name}"]
        objects = {item["kind"]: item for item in json.loads(run(*self.kubectl, "apply", *flags))["items"]}
        print(f"ok: applied {', '.join(objects)}")
        return objects


class Pod:
    """Stands in for the kubelet and the image: the bench's folder is the root of the file system."""

    def __init__(self, bench: Bench, workload: Any, config_map: Any) -> None:
        self.bench, self.spec = bench, workload["spec"]["template"]["spec"]
        [self.main] = self.spec["containers"]
        [volume] = [volume for volume in self.spec["volumes"] if "configMap" in volume]
        expect("the pod mounts its ConfigMap", volume["configMap"]["name"] == config_map["metadata"]["name"])
        [mount] = [mount for mount in self.main["volumeMounts"] if mount["name"] == volume["name"]]
        self.models = bench.folder / mount["mountPath"].lstrip("/")
        shutil.rmtree(self.models, ignore_errors=True)
        self.project(config_map["data"])

    def project(self, files: dict[str, str]) -> None:
        """Swaps the files in all at once, behind the same links as the kubelet makes."""
        version = self.models / f"..{secrets.token_hex(4)}"
        version.mkdir(parents=True)
        for name, text in files.items():
            (version / name).write_text(text)
        (self.models / "..data_tmp").symlink_to(version.name)
        (self.models / "..data_tmp").replace(self.models / "..data")
        for name in files.keys() - os.listdir(self.models):
            (self.models / name).symlink_to(f"..data/{name}")

    def env(self, container: Any) -> dict[str, str]:
        own = {variable["name"]: variable["value"] for variable in container.get("env", [])}
        return {**os.environ, "TOKEND_DOWNLOAD_DIR": "downloads", **own}

    def run(self, container: Any, args: list[str]) -> str:
        return run(self.bench.tokend, *args, cwd=self.bench.folder, env=self.env(container))


def check_selectors(server: dict[str, Any], job: dict[str, Any]) -> None:
    def selects(selector: dict[str, str], workload: Any) -> bool:
        labels: dict[str, str] = workload["spec"]["template"]["metadata"]["labels"]
        return selector.items() <= labels.items()

    deployment, budget = server["Deployment"], server["PodDisruptionBudget"]
    for selector in server["Service"]["spec"]["selector"], budget["spec"]["selector"]["matchLabels"]:
        expect("a selector takes servers and no shard", selects(selector, deployment) > selects(selector, job["Job"]))
    target = server["HorizontalPodAutoscaler"]["spec"]["scaleTargetRef"]
    expect("the autoscaler names the Deployment", target["name"] == deployment["metadata"]["name"])


def check_server(bench: Bench, objects: dict[str, Any]) -> None:
    pod, address = Pod(bench, objects["Deployment"], objects["ConfigMap"]), free_address()
    expect_time_to_stop(pod.env(pod.main), pod.spec["terminationGracePeriodSeconds"])
    [secret] = [source["secretRef"] for source in pod.main["envFrom"]]
    expect("no pod starts without its Secret", not secret.get("optional"))
    expect("nor with a Secret that has no key", "TOKEND_NO_AUTH" not in pod.env(pod.main))
    for container in pod.spec["initContainers"]:
        pod.run(container, container["args"])
    env = pod.env(pod.main) | {"TOKEND_LISTEN": address, "HF_HUB_OFFLINE": "1"}
    server = bench.start(bench.tokend, *pod.main["args"], env=env)

    def probes() -> list[int]:
        return [call(address + pod.main[probe]["httpGet"]["path"])[0] for probe in ("livenessProbe", "readinessProbe")]

    eventually("the probes pass offline, after the init container", lambda: probes() == [200, 200])
    pod.project(objects["ConfigMap"]["data"] | {"added.toml": "kind = 'icu'"})
    eventually("an edit of the ConfigMap is served", lambda: call(f"{address}/v1/models/added")[0] == 200)
    server.terminate()
    eventually("a stopping pod is alive but not ready", lambda: probes() == [200, 503])


def check_job(bench: Bench, objects: dict[str, Any]) -> None:
    pod = Pod(bench, objects["Job"], objects["ConfigMap"])
    args = [arg.replace("=/", "=./") for arg in pod.main["args"]]
    flags = dict(arg.split("=") for arg in args if "=" in arg)
    bench.write(flags["--input"], CORPUS.read_text())

    def shard(index: int) -> bytes:
        def expand(arg: str) -> str:
            return arg.replace("$(JOB_COMPLETION_INDEX)", str(index))

        pod.run(pod.main, list(map(expand, args)))
        return Path(bench.folder, expand(flags["--output"])).read_bytes()

    parts = b"".join(map(shard, range(objects["Job"]["spec"]["completions"])))
    whole = pod.run(pod.main, [arg for arg in args if not arg.startswith(("--shard", "--output", "--resume"))])
    expect("the shards, concatenated, are the whole", whole and gzip.decompress(parts).decode() == whole)


def main() -> None:
    with open_bench(__doc__) as bench:
        cluster = Cluster(bench)
        server, job = cluster.apply("server"), cluster.apply("job")
        check_selectors(server, job)
        check_server(bench, server)
        check_job(bench, job)


if __name__ == "__main__":
    main()
