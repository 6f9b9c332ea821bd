"""Times the Python package by the clock, against sentencepiece and against the rivals of the parity kit's races.

Each timing is of a new process on one core, which takes a corpus once, so that no text has been seen before. A
server runs on another core. Sides alternate, and speeds are medians, in MB of text a second. Linux only.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

import tokend

from scripts.common import kit, own_model

# Takes a batch, and gives its ids.
Call = Callable[[list[str]], Any]
Timer = Callable[[], float]
CORE, OTHER_CORE = sorted(os.sched_getaffinity(0))[0], sorted(os.sched_getaffinity(0))[-1]
SUBWORD_RACES = ("unigram-", "spbpe-", "wordpiece-", "bytes-", "json-")
# How the package is called, where its model is, the size of a batch, and the goal for its speed over sentencepiece's.
CALLS = [
    ("encode_flat", "Tokenizer", 1000, 5),
    ("encode_batch", "Tokenizer", 1000, 3),
    ("encode", "Tokenizer", 1, 2),
    ("encode_flat", "Client", 1000, 3),
    ("encode_batch", "Client", 1000, 3),
    ("encode_flat", "Client", 32, 1),
    ("encode_batch", "Client", 32, 1),
]


def our_call(method: str, model: str, config: str, url: str | None, options: dict[str, Any]) -> Call:
    tok = tokend.Client(url)[model] if url else tokend.Tokenizer(model, config=config)
    calls: dict[str, Call] = {
        "encode_flat": partial(tok.encode_flat, **options),
        "encode_batch": lambda texts: [encoding.ids for encoding in tok.encode_batch(texts, fields=["ids"])],
        "encode": lambda texts: tok.encode(texts[0]).ids,
    }
    return calls[method]


def sentencepiece_call(method: str, file: str) -> Call:
    import sentencepiece

    processor = sentencepiece.SentencePieceProcessor(model_file=file)
    calls: dict[str, Call] = {
        "numpy": partial(processor.encode_as_numpy, num_threads=1),
        "lists": partial(processor.encode, num_threads=1),
        "single": lambda texts: processor.encode(texts[0]),
    }
    return calls[method]


def speed_here(load: Callable[[], Call], corpus: Path, size: int) -> float:
    texts, call = own_model.lines(corpus), load()
    batches = [texts[start : start + size] for start in range(0, len(texts), size)]
    call(["Warm up."])
    start = time.perf_counter()
    for batch in batches:
        call(batch)
    seconds = time.perf_counter() - start
    return sum(len(text.encode()) for text in texts) / 1e6 / seconds


def speed(load: Callable[[], Call], corpus: Path, size: int = 1000) -> float:
    with ProcessPoolExecutor(1, get_context("spawn"), os.sched_setaffinity, (0, {CORE})) as fresh:
        return fresh.submit(speed_here, load, corpus, size).result()


class Races:
    def __init__(self, folder: Path, rounds: int) -> None:
        self.kit, self.server, self.rounds = kit.module(folder, "race"), kit.module(folder, "server"), rounds

    def medians(self, timers: dict[str, Timer]) -> dict[str, float]:
        rounds = [{name: timer() for name, timer in timers.items()} for _ in range(self.rounds)]
        return {name: median(speeds[name] for speeds in rounds) for name in timers}

    def ours(self, race: Any, method: str, place: str, size: int) -> float:
        reference, corpus = self.kit.CASES[race.case].build(), self.corpus(race)
        models, options = {race.case: reference.config}, reference.encode_options
        if place == "Client":
            with self.server.serve(kit.COMMAND, models, "--threads", "1", cpu=OTHER_CORE) as server:
                return speed(
                    partial(our_call, method, race.case, "", f"127.0.0.1:{server.port}", options), corpus, size
                )
        with tempfile.TemporaryDirectory() as config:
            self.server.write_config(Path(config), models)
            return speed(partial(our_call, method, race.case, config, None, options), corpus, size)

    def rival(self, name: str, model: Path, corpus: Path) -> float:
        """The kit charges a rival only its CPU time, which is never more than the time by the clock."""
        command = ["taskset", "-c", str(CORE), self.kit.RIVALS, self.kit.HERE / "rivals.py", name, model, corpus]
        return float(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    def corpus(self, race: Any) -> Path:
        return Path(self.kit.files.BENCH, f"{race.lang}.txt")

    def against_sentencepiece(self) -> int:
        race, file = self.kit.RACES["unigram-t5-en"], str(self.kit.T5())
        timers: dict[str, Timer] = {}
        for method, place, size, _ in CALLS:
            timers[f"{method} {place} {size}"] = partial(self.ours, race, method, place, size)
            theirs = partial(sentencepiece_call, "single" if size == 1 else "lists", file)
            timers[f"sentencepiece {size}"] = partial(speed, theirs, self.corpus(race), size)
        speeds, short = self.medians(timers), 0
        print("| Call | Batch | tokend | sentencepiece | Ratio | Goal |\n|---|---|---|---|---|---|")
        for method, place, size, goal in CALLS:
            ours, other = speeds[f"{method} {place} {size}"], speeds[f"sentencepiece {size}"]
            print(f"| `{place}`, `{method}` | {size:,} | {ours:.1f} | {other:.1f} | {ours / other:.2f}× | {goal}× |")
            short += ours / other < goal
        return short

    def against_rivals(self, name: str) -> int:
        race = self.kit.RACES[name]
        timers: dict[str, Timer] = {"tokend": partial(self.ours, race, "encode_flat", "Tokenizer", 1000)}
        for rival, model in race.rivals().items():
            # `encode_flat` gives ids, so in the race for pieces its rival gives ids too.
            rival = rival.removesuffix("-pieces")
            timers[rival] = partial(self.rival, rival, model, self.corpus(race))
            if rival == "sentencepiece":
                as_numpy = partial(sentencepiece_call, "numpy", str(model))
                timers["sentencepiece, to NumPy"] = partial(speed, as_numpy, self.corpus(race))
        speeds = self.medians(timers)
        ours, fastest = speeds.pop("tokend"), max(speeds, key=speeds.__getitem__)
        print(f"| {name} | {ours:.1f} | {fastest}, {speeds[fastest]:.1f} | {ours / speeds[fastest]:.2f}× |", flush=True)
        return ours <= speeds[fastest]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kit", type=Path)
    parser.add_argument("races", nargs="*", help="`calls` for the first table, or a subword race; all by default")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_intermixed_args()
    races = Races(args.kit, args.rounds)
    names = args.races or ["calls", *(name for name in races.kit.RACES if name.startswith(SUBWORD_RACES))]
    short = races.against_sentencepiece() if "calls" in names else 0
    if names := [name for name in names if name != "calls"]:
        print("\n| Race | `encode_flat` | Fastest rival | Ratio |\n|---|---|---|---|", flush=True)
        short += sum(map(races.against_rivals, names))
    print(f"\n{short} short of the goal")
    return int(short > 0)


if __name__ == "__main__":
    sys.exit(main())
