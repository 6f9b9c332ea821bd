"""Runs a platform of many models over loopback, on Linux, and fails if a promise of docs/operations.md is broken.

`models` starts with 200 lazy Marian folders, adds a pair to 40 that are loaded, and reloads a hundred times.
`memory` sends the costliest requests that the limits allow to a server with 512 MiB. `latency` times small
requests beside costly ones. Every run ends by itself.
"""

import argparse
import http.client
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from scripts import ROOT
from scripts.bench.costly import MODELS, Request, costliest, slow_and_small

MAX_MEMORY = 512 << 20


@dataclass
class Server:
    pid: int
    address: str
    seconds_to_ready: float

    def megabytes(self, figure: str = "VmRSS") -> float:
        status = dict(line.split(":", 1) for line in Path(f"/proc/{self.pid}/status").read_text().splitlines())
        return int(status[figure].split()[0]) * 1024 / 1e6

    def at_rest(self) -> float:
        time.sleep(3)
        return self.megabytes()

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection(self.address, timeout=300)

    def reload(self) -> float:
        status, seconds = call(self.connect(), ("/v1/admin/reload", b""))
        assert status == 200
        return seconds


def call(connection: http.client.HTTPConnection, request: Request) -> tuple[int, float]:
    (path, body), started = request, time.perf_counter()
    connection.request("GET" if path == "/healthz" else "POST", path, body, {"authorization": "Bearer key"})
    response = connection.getresponse()
    while response.read(1 << 20):
        pass
    return response.status, time.perf_counter() - started


@contextmanager
def serve(binary: str, config: Path, *flags: str) -> Iterator[Server]:
    command = [binary, "serve", "--config", str(config), "--listen", "127.0.0.1:0", "--log-format", "json", *flags]
    log, started = config / "log", time.perf_counter()
    env = os.environ | {"TOKEND_ADMIN_KEY": "key"}
    with log.open("w") as stderr, subprocess.Popen(command, stderr=stderr, env=env) as process:
        try:
            while '"ready"' not in log.read_text():
                assert process.poll() is None, log.read_text()
                time.sleep(0.005)
            address = json.loads(log.read_text().splitlines()[0])["address"]
            yield Server(process.pid, address, time.perf_counter() - started)
        finally:
            process.kill()


def add_pair(marian: Path, config: Path, number: int) -> None:
    """A copy whose files differ from every other's, so that nothing is shared."""
    folder = shutil.copytree(marian, config / "models" / f"pair-{number}", dirs_exist_ok=True)
    for side, file in enumerate(["source.spm", "target.spm"]):
        # A field that no reader knows, with three bytes.
        unknown_field = b"\xfa\x07\x03" + (2 * number + side).to_bytes(3)
        (folder / file).chmod(0o644)
        (folder / file).write_bytes((marian / file).read_bytes() + unknown_field)
    vocab = json.loads((marian / "vocab.json").read_text())
    (folder / "vocab.json").chmod(0o644)
    (folder / "vocab.json").write_text(json.dumps(vocab | {f"pair-{number}": len(vocab)}, ensure_ascii=False))
    time.sleep(0.02)


def models(args: Any, config: Path) -> bool:
    for number in range(200):
        add_pair(args.marian, config, number)
    with serve(args.bin, config, "--load", "lazy") as server:
        ready, idle = server.seconds_to_ready, server.megabytes()
        bodies = [json.dumps({"model": f"pair-{number}", "text": "a"}).encode() for number in range(9)]
        one_load = median(call(server.connect(), ("/v1/encode", body))[1] for body in bodies)
    print(f"200 lazy: ready in {ready:.2f} s with {idle:.0f} MB; one model loads in {1000 * one_load:.0f} ms")
    for number in range(40, 200):
        shutil.rmtree(config / "models" / f"pair-{number}")
    with serve(args.bin, config) as server:
        forty, adding = server.at_rest(), []
        for number in range(40, 45):
            add_pair(args.marian, config, number)
            adding.append(server.reload())
        before = server.at_rest()
        print(f"40 loaded: {forty:.0f} MB; a pair adds {(before - forty) / 5:.0f} MB in {1000 * median(adding):.0f} ms")
        for turn in range(100):
            add_pair(args.marian, config, turn % 45)
            server.reload()
        after = server.at_rest()
    print(f"a hundred reloads, each of one model: {before:.0f} MB before, {after:.0f} MB after")
    return ready < 1 and idle < 60 and median(adding) <= 2 * one_load and after <= 1.1 * before


def write_models(args: Any, config: Path) -> None:
    (config / "models").mkdir()
    for name in ["bert-uncased", "gpt2", "t5"]:
        shutil.copy(ROOT / "config/models" / f"{name}.toml", config / "models")
    for name, toml in MODELS.items():
        (config / "models" / f"{name}.toml").write_text(toml)
    if args.sudachi:
        shutil.copy(args.sudachi, config / "models/sudachi.toml")


def load(server: Server, requests: list[Request], clients: int, seconds: float) -> Counter[int]:
    """Each client sends a seeded mix, one request after another. Counts the statuses."""

    def client(seed: int) -> Counter[int]:
        draw, connection, statuses = random.Random(seed), server.connect(), Counter[int]()
        while time.monotonic() < end:
            status, _ = call(connection, draw.choice(requests))
            statuses[status] += 1
            time.sleep(0.05 if status == 503 else 0)
        return statuses

    end = time.monotonic() + seconds
    with ThreadPoolExecutor(clients) as threads:
        return sum(threads.map(client, range(clients)), Counter())


def memory(args: Any, config: Path) -> bool:
    write_models(args, config)
    with serve(args.bin, config, "--max-memory-bytes", str(MAX_MEMORY)) as server:
        requests, before = costliest(), server.at_rest()
        for name, request in requests.items():
            Path(f"/proc/{server.pid}/clear_refs").write_text("5")
            status, seconds = call(server.connect(), request)
            print(f"  {name}: {status} in {seconds:.2f} s, {server.megabytes('VmHWM'):.0f} MB", flush=True)
            time.sleep(args.pause)
        statuses = load(server, list(requests.values()), 32, args.seconds)
        peak = server.megabytes("VmHWM")
    print(f"32 clients for {args.seconds} s: {dict(statuses)}; {before:.0f} MB before, {peak:.0f} MB at most")
    return peak * 1e6 < MAX_MEMORY and statuses.keys() <= {200, 413, 422, 503}


def probe(server: Server, request: Request, seconds: float) -> float:
    """The 99th percentile, in milliseconds."""
    connection, end, times = server.connect(), time.monotonic() + seconds, []
    while time.monotonic() < end:
        status, took = call(connection, request)
        assert status == 200
        times.append(took)
        time.sleep(0.01)
    return 1000 * sorted(times)[len(times) * 99 // 100]


def latency(args: Any, config: Path) -> bool:
    write_models(args, config)
    small = {
        "/healthz": ("/healthz", b""),
        "a sentence": ("/v1/encode", b'{"model": "t5", "text": "The river runs by the old mill."}'),
        "a short document": ("/v1/documents/encode", b'{"model": "t5", "text": "Hi there. Bye!"}'),
    }
    with serve(args.bin, config, "--cache-bytes", "0") as server, ProcessPoolExecutor(len(small)) as processes:
        probes = {name: processes.submit(probe, server, request, args.seconds) for name, request in small.items()}
        clients = 10 * len(os.sched_getaffinity(0))
        statuses = load(server, slow_and_small(bool(args.sudachi)), clients, args.seconds)
        times = {name: result.result() for name, result in probes.items()}
    print(f"{clients} clients for {args.seconds} s: {dict(statuses)}")
    print("99th percentile:", ", ".join(f"{name} {took:.1f} ms" for name, took in times.items()))
    return max(times.values()) < 20


def main() -> int:
    runs = {"models": models, "memory": memory, "latency": latency}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=runs)
    parser.add_argument("--bin", default="target/release/tokend")
    parser.add_argument("--marian", type=Path, help="for `models`: a Marian folder as Transformers saves it")
    parser.add_argument("--sudachi", type=Path, help="the TOML of a Sudachi model, with absolute paths")
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--pause", type=float, default=0, help="seconds after each request that is sent alone")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as config:
        return int(not runs[args.run](args, Path(config)))


if __name__ == "__main__":
    sys.exit(main())
