"""Races tokend, over HTTP, against libraries in their own process. Linux only.

Both sides start fresh in each round, on one core, and take the corpus once in batches of 1,000. tokend is charged
all its CPU time, sockets and JSON included.
"""

import gc
import http.client
import json
import os
import subprocess
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from scripts.bench.rivals import RIVALS
from scripts.common import own_model
from scripts.common.own_model import NAME

BATCH = 1000


def batches(corpus: Path) -> list[list[str]]:
    texts = own_model.lines(corpus)
    return [texts[start : start + BATCH] for start in range(0, len(texts), BATCH)]


def rival_seconds(rival: str, corpus: Path, core: int) -> float:
    os.sched_setaffinity(0, {core})
    name, _, file = rival.partition("=")
    tokenize, work = RIVALS[name](str(own_model.local(file)) if file else ""), batches(corpus)
    tokenize(["Warm up."])
    gc.disable()
    start = time.process_time()
    for batch in work:
        tokenize(batch)
    return time.process_time() - start


def cpu_seconds(pid: int) -> float:
    return sum(int(file.read_text().split()[0]) for file in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


@contextmanager
def serve_on(cores: list[int], binary: str, config: Path) -> Iterator[tuple[int, str]]:
    """The process id and the address of a server that has these cores, and a thread for each."""
    flags = ["--config", str(config), "--listen", "127.0.0.1:0", "--threads", str(len(cores))]
    command = ["taskset", "-c", ",".join(map(str, cores)), binary, "serve", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as server:
        try:
            events = map(json.loads, server.stderr or ())
            address = next(events)["address"]
            next(event for event in events if event["message"] == "ready")
            yield server.pid, address
        finally:
            server.kill()


def bodies_of(corpus: Path, field: str) -> list[bytes]:
    requests = ({"model": NAME, "fields": [field], "texts": texts} for texts in batches(corpus))
    return [json.dumps(request, ensure_ascii=False).encode() for request in requests]


def send(bodies: Iterable[bytes], address: str) -> None:
    client = http.client.HTTPConnection(address)
    for body in bodies:
        client.request("POST", "/v1/batch/encode", body)
        answer = client.getresponse().read()
        if not answer.startswith(b'{"results":[{"') or b'{"error":{' in answer:
            raise RuntimeError(f"tokend answered {answer[:300]!r}")


def tokend_seconds(binary: str, config: Path, bodies: list[bytes], core: int) -> float:
    with serve_on([core], binary, config) as (pid, address):
        start = cpu_seconds(pid)
        send(bodies, address)
        return cpu_seconds(pid) - start


def main() -> None:
    parser = own_model.arguments(__doc__)
    parser.add_argument("rivals", nargs="+", metavar="RIVAL[=FILE]", help=f"one of {', '.join(RIVALS)}, and its model")
    parser.add_argument("--field", default="ids", choices=["ids", "tokens"])
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    cores, work = sorted(os.sched_getaffinity(0)), batches(args.corpus)
    os.sched_setaffinity(0, {cores[-1]})
    bodies = bodies_of(args.corpus, args.field)

    seconds: dict[str, list[float]] = {name: [] for name in ["tokend", *args.rivals]}
    fresh = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with own_model.config_of(own_model.keys_of(args.model)) as config, fresh:
        for _ in range(args.rounds):
            seconds["tokend"].append(tokend_seconds(args.bin, config, bodies, cores[0]))
            for rival in args.rivals:
                seconds[rival].append(fresh.submit(rival_seconds, rival, args.corpus, cores[0]).result())

    megabytes = sum(len(text.encode()) for texts in work for text in texts) / 1e6
    speeds = {name.partition("=")[0]: megabytes / median(times) for name, times in seconds.items()}
    print("MB per CPU second:", ", ".join(f"{name} {speed:.1f}" for name, speed in speeds.items()))
    print(f"{speeds.pop('tokend') / max(speeds.values()):.2f} times the fastest rival")


if __name__ == "__main__":
    main()
