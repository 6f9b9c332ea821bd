"""Runs the replicas, HAProxy and Prometheus of deploy/compose as plain processes, with their real config files.

Only addresses and the scrape interval are replaced. Needs docker-compose (but no engine), haproxy, prometheus
and promtool.
"""

import json
import math
import re
import shutil
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from scripts import ROOT
from scripts.deploy.loopback import (
    CORPUS,
    DEPLOY,
    Bench,
    Process,
    call,
    eventually,
    expect,
    expect_time_to_stop,
    free_address,
    open_bench,
    run,
)

COMPOSE, MONITORING = DEPLOY / "compose", DEPLOY / "monitoring"
REPLICAS = ["tokend-1", "tokend-2"]
MODEL = "spm-unigram"


def read_services() -> Any:
    services = json.loads(run("docker-compose", "--file", COMPOSE / "compose.yaml", "config", "--format=json"))
    services = services["services"]
    mounts = [mount for service in services.values() for mount in service["volumes"] if mount["type"] == "bind"]
    expect("Compose takes the file, and every mount exists", all(Path(mount["source"]).exists() for mount in mounts))
    ports = [port for service in services.values() for port in service.get("ports", [])]
    expect("ports are on loopback, as no key is needed", {port.get("host_ip") for port in ports} == {"127.0.0.1"})
    for replica in (services[name] for name in REPLICAS):
        env = replica["environment"]
        expect("a replica may start on the image's address", env["TOKEND_NO_AUTH"] == "true")
        expect_time_to_stop(env, int(replica["stop_grace_period"].removesuffix("s")))
    return services


class Stack:
    def __init__(self, bench: Bench, services: Any) -> None:
        self.bench, self.services = bench, services
        self.addresses = {name: free_address() for name in services}
        self.front = self.addresses["haproxy"]
        bench.write("config/models/failed.toml", "kind = 'sentencepiece'\nmodel = 'absent'\noptional = true")
        shutil.copy(ROOT / f"tests/data/files/{MODEL}.model", bench.folder / "config/models")
        self.replicas = [self.start_replica(name) for name in REPLICAS]

        bench.start("haproxy", "-db", "-f", self.localized("haproxy.cfg", "bind :8080", f"bind {self.front}"))
        shutil.copy(MONITORING / "alerts.yml", bench.folder)
        config, address = self.localized("prometheus.yml", "15s", "1s"), self.addresses["prometheus"]
        bench.start("prometheus", f"--config.file={config}", f"--web.listen-address={address}", "--storage.tsdb.path=.")
        self.wait_for("haproxy", "/readyz")
        self.wait_for("prometheus", "/-/ready")

    def localized(self, file: str, old: str, new: str) -> Path:
        text = (COMPOSE / file).read_text()
        for written, local in {old: new, **{f"{name}:8080": self.addresses[name] for name in REPLICAS}}.items():
            assert written in text, f"{file} no longer holds {written}"
            text = text.replace(written, local)
        return self.bench.write(file, text)

    def start_replica(self, name: str) -> Process:
        env = self.services[name]["environment"] | {"TOKEND_LISTEN": self.addresses[name]}
        env.pop("TOKEND_API_KEYS", None)  # Compose takes it from the shell.
        replica = self.bench.start(self.bench.tokend, "serve", env=env)
        self.wait_for(name, "/readyz")
        return replica

    def wait_for(self, name: str, path: str) -> None:
        eventually(f"{name} is ready", lambda: call(self.addresses[name] + path)[0] == 200)

    def encode(self, model: str = MODEL) -> int:
        return call(f"{self.front}/v1/encode", {"model": model, "text": "Hello, ☃"})[0]

    def ask_prometheus(self, path: str) -> Any:
        return json.loads(call(f"{self.addresses['prometheus']}/api/v1/{path}")[1])["data"]

    def values(self, query: str) -> list[float]:
        results = self.ask_prometheus("query?" + urlencode({"query": query}))["result"]
        return [value for result in results if not math.isnan(value := float(result["value"][1]))]


def dashboard_queries() -> dict[str, str]:
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    return {
        f"{panel['title']}, {target['refId']}": target["expr"].replace("$__rate_interval", "1m").replace("$model", ".*")
        for panel in panels
        for target in panel["targets"]
    }


def alert_queries(stack: Stack) -> dict[str, str]:
    """Each without its threshold, which would hide its series."""
    rules = [rule for group in stack.ask_prometheus("rules")["groups"] for rule in group["rules"]]
    expect("Prometheus has loaded the alerts", rules)
    return {rule["name"]: re.sub(r" (>|==) [\d.]+(?=$| or )", "", rule["query"]) for rule in rules}


def check_queries(stack: Stack) -> None:
    batch = {"model": MODEL, "texts": CORPUS.read_text().splitlines()}

    def finds_series(query: str) -> bool:
        batch_status = call(f"{stack.front}/v1/batch/encode", batch)[0]
        return (stack.encode(), stack.encode("failed"), batch_status) == (200, 503, 200) and bool(stack.values(query))

    for name, query in (dashboard_queries() | alert_queries(stack)).items():
        eventually(f"{name} finds its series", partial(finds_series, query))
    busy = "sum by (instance) (tokend_tokens_total) > 0"
    eventually("both replicas have worked", lambda: stack.encode() == 200 and len(stack.values(busy)) == 2)


def check_balancer(stack: Stack) -> None:
    expect("one replica's metrics are not passed off as all", call(f"{stack.front}/metrics")[0] == 404)
    first, second = stack.replicas
    first.terminate()
    statuses = set()
    while first.poll() is None:
        statuses.add(stack.encode())
    statuses |= {stack.encode() for _ in range(20)}
    expect("no request fails while a replica stops", statuses == {200} and first.returncode == 0)

    stack.start_replica(REPLICAS[0])
    metrics, served = f"{stack.addresses[REPLICAS[0]]}/metrics", f'tokend_cache_misses_total{{model="{MODEL}"}} 1'
    eventually("it gets work again", lambda: stack.encode() == 200 and served in call(metrics)[1])
    second.kill()
    statuses = {stack.encode() for _ in range(20)}
    expect(f"no request fails when a replica is killed: {statuses}", statuses == {200})


def main() -> None:
    with open_bench(__doc__) as bench:
        print(run("promtool", "test", "rules", MONITORING / "alerts.test.yml").strip())
        stack = Stack(bench, read_services())
        check_queries(stack)
        check_balancer(stack)


if __name__ == "__main__":
    main()
