"""Times `tokend encode`: against spm_encode and sacremoses, on two threads, and on ten times the input.

Each figure is of a whole command, from file to file, loading included. Needs Linux, two cores,
`spm_encode` on the PATH, sacremoses in this Python, and about 5 GB in the temporary folder.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

SACREMOSES_LOOP = """
import sys, sacremoses
tokenizer = sacremoses.MosesTokenizer(sys.argv[1])
with open(sys.argv[2], encoding="utf-8", newline="\\n") as lines, open(sys.argv[3], "w", encoding="utf-8") as out:
    for line in lines:
        print(*tokenizer.tokenize(line.rstrip()), file=out)
"""

FILTERS = ["--min-tokens", "1", "--max-tokens", "100", "--max-ratio", "2", "--max-unknown", "0.1"]

Command = Sequence[str | Path]


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(command: Command) -> Cost:
    started = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        log = process.stderr.read() if process.stderr else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed: {log}")
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def best(name: str, command: Command, runs: int) -> Cost:
    return show(name, min(measure(command) for _ in range(runs)))


def show(name: str, cost: Cost) -> Cost:
    print(f"  {name:<28}{cost.seconds:8.2f} s{cost.cpu_seconds:8.2f} s of CPU{cost.megabytes:7.0f} MB", flush=True)
    return cost


def compare(slow: Cost, fast: Cost) -> None:
    print(f"  {slow.seconds / fast.seconds:.2f} times as fast; {slow.cpu_seconds / fast.cpu_seconds:.2f} by CPU time")


def count_differences(ours: Path, theirs: Path) -> None:
    with ours.open("rb") as left, theirs.open("rb") as right:
        differing = sum(one != other for one, other in zip_longest(left, right))
    print(f"  {differing} lines differ")


def repeat(corpus: Path, megabytes: int, into: Path) -> Path:
    with into.open("wb") as out:
        while out.tell() < megabytes * 1_000_000:
            with corpus.open("rb") as text:
                shutil.copyfileobj(text, out)
        os.fsync(out.fileno())
    return into


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="plain text of about 10 MB")
    parser.add_argument("model", type=Path, help="a SentencePiece model")
    parser.add_argument("--bin", default="target/release/tokend")
    parser.add_argument("--lang", default="en", help="the corpus's language, for Moses")
    parser.add_argument("--runs", type=int, default=5, help="the best of this many counts; of threads, the median")
    args = parser.parse_args()
    one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]

    with tempfile.TemporaryDirectory() as folder:
        ours, theirs, large = (Path(folder, name) for name in ("ours", "theirs", "large"))

        def tokend(corpus: Path, threads: int, how: Command = ("--model", args.model)) -> Command:
            return [args.bin, "encode", *how, "--input", corpus, "--output", ours, "--threads", str(threads)]

        print("SentencePiece, on one core")
        spm_encode = ["spm_encode", f"--model={args.model}", f"--input={args.corpus}", f"--output={theirs}"]
        rival = best("spm_encode", [*one_core, *spm_encode], args.runs)
        compare(rival, best("tokend", [*one_core, *tokend(args.corpus, 1)], args.runs))
        count_differences(ours, theirs)

        print("Moses, on one core")
        loop = [sys.executable, "-c", SACREMOSES_LOOP, args.lang, args.corpus, theirs]
        rival = best("sacremoses", [*one_core, *loop], 1)
        moses = tokend(args.corpus, 1, ["--tokenizer", "sacre_moses", "--lang", args.lang])
        compare(rival, best("tokend", [*one_core, *moses], args.runs))
        count_differences(ours, theirs)

        def afresh(threads: int, cores: Command = ()) -> Cost:
            ours.unlink()  # Or else deleting the last output would be timed.
            return measure([*cores, *tokend(large, threads)])

        print("Threads and memory, on the corpus repeated")
        repeat(args.corpus, 100, large)
        shorter = show("100 MB, two threads", afresh(2))
        repeat(args.corpus, 1000, large)
        rounds = [(afresh(2), afresh(1, one_core), afresh(1)) for _ in range(args.runs)]
        two, held, free = (sorted(costs)[args.runs // 2] for costs in zip(*rounds, strict=True))
        show("1 GB, two threads", two)
        print(f"  {two.megabytes / shorter.megabytes:.2f} times the memory that 100 MB took")
        compare(show("one thread, on one core", held), two)
        # The output is written on a thread of its own, which here has the second core to itself.
        compare(show("one thread, on two cores", free), two)

        print("A filtered pair to arrays, against plain ids, on 1 GB")
        ids = [*tokend(large, 2), "--format", "ids"]
        half = repeat(args.corpus, 500, theirs)
        sides = [flag for side in "ab" for flag in [f"--input={half}", f"--output={folder}/{side}.npy"]]
        pair = [args.bin, "encode", "--model", args.model, *sides, "--format", "npy", "--threads", "2", *FILTERS]
        compare(best("ids", ids, args.runs), best("pair", pair, args.runs))


if __name__ == "__main__":
    main()
