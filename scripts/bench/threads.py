"""Compares a server of two threads on two cores with one of one thread on one core. Linux only.

Four clients keep a fresh server busy with the corpus, in batches of 1,000, and then send it again. They run beside
the first server, on the other core. With the second they share both cores, so half of their CPU time is taken off.
"""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from scripts.bench.race import bodies_of, send, serve_on
from scripts.common import own_model

CLIENTS = 4


def seconds(bodies: list[bytes], address: str, shares_cores: bool) -> float:
    unsent = iter(bodies)
    start, cpu = time.perf_counter(), time.process_time()
    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(send, [unsent] * CLIENTS, [address] * CLIENTS))
    return time.perf_counter() - start - shares_cores * (time.process_time() - cpu) / 2


def main() -> None:
    parser = own_model.arguments(__doc__)
    parser.add_argument("--field", default="ids", choices=["ids", "tokens"])
    parser.add_argument("--rounds", type=int, default=21)
    args = parser.parse_args()
    cores, bodies = sorted(os.sched_getaffinity(0))[:2], bodies_of(args.corpus, args.field)

    rounds: dict[int, list[list[float]]] = {1: [], 2: []}
    with own_model.config_of(own_model.keys_of(args.model)) as config:
        for threads in [1, 2] * args.rounds:
            os.sched_setaffinity(0, cores[threads:] or cores)
            with serve_on(cores[:threads], args.bin, config) as (_, address):
                rounds[threads].append([seconds(bodies, address, threads == 2) for _ in range(2)])

    megabytes = sum(len(line.encode()) for line in own_model.lines(args.corpus)) / 1e6
    for index, text in enumerate(["New text", "The same again"]):
        one, two = (megabytes / median(times[index] for times in rounds[threads]) for threads in [1, 2])
        print(f"{text}: {one:.0f} MB/s on one thread, {two:.0f} on two ({two / one:.2f} times)")


if __name__ == "__main__":
    main()
