"""Follows each guide in docs/guides as a reader would, and compares what its commands print with the text.

A guide is run from top to bottom in one Bash session, in a temporary copy of the folders that it uses:

- An `sh` block is run, and must succeed.
- A `text` block is what the `sh` block before it must print. In it, `"…"` stands for any JSON string.
- A block after a sentence that ends in "as `NAME`:" is saved as the file NAME.
- An `sh` block after the comment `<!-- install -->` is left out, since `--bin` and `--translator` stand in for it.

Any other block is an error, so that no part of a guide goes unchecked. Ports 8080 to 8082 are replaced by free ones.
"""

import argparse
import contextlib
import difflib
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from scripts import ROOT

GUIDES = ROOT / "docs/guides"
BLOCK = re.compile(r"^(?P<lead>.*)\n+```(?P<language>\w*)\n(?P<body>(?:.*\n)*?)```$", re.MULTILINE)
FILE_NAME = re.compile(r"\bas `([^`]+)`:$")
INSTALL = "<!-- install -->"
PORTS = ("8080", "8081", "8082")
TIMEOUT_SECONDS = 900


@dataclass
class Step:
    line: int
    commands: str
    promised: str | None = None


def read_steps(text: str) -> list[Step]:
    steps: list[Step] = []
    for block in BLOCK.finditer(text):
        lead, language, body = block.groups()
        line = text.count("\n", 0, block.start("body"))
        if name := FILE_NAME.search(lead):
            steps.append(Step(line, f"printf %s {shlex.quote(body)} > {shlex.quote(name[1])}\n"))
        elif language == "sh":
            if lead != INSTALL:
                steps.append(Step(line, body))
        elif language == "text" and steps and steps[-1].promised is None:
            steps[-1].promised = body
        else:
            sys.exit(f"the block at line {line} is not a command, a file or an output")
    return steps


def free_ports() -> dict[str, str]:
    with contextlib.ExitStack() as stack:
        listeners = {port: stack.enter_context(socket.create_server(("127.0.0.1", 0))) for port in PORTS}
        return {port: str(listener.getsockname()[1]) for port, listener in listeners.items()}


def run(steps: list[Step], folder: Path, env: dict[str, str]) -> list[str]:
    """Returns what each step printed, as far as the steps succeeded, and ends whatever they left running."""
    clone, script = folder / "clone", folder / "guide.sh"
    shutil.copytree(ROOT / "examples", clone / "examples")
    logs = [folder / f"{number}.log" for number in range(len(steps) + 1)]
    commands = [step.commands for step in steps] + [":\n"]
    parts = (f"exec >{shlex.quote(str(log))} 2>&1\n{it}" for log, it in zip(logs, commands, strict=True))
    script.write_text("set -eo pipefail\n" + "".join(parts), encoding="utf-8")
    with subprocess.Popen(["bash", script], cwd=clone, env=env, stdin=subprocess.DEVNULL, process_group=0) as shell:
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                shell.wait(TIMEOUT_SECONDS)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    return [log.read_text(encoding="utf-8") for log in logs if log.exists()]


def lines(output: str) -> list[str]:
    return [line.rstrip() for line in output.rstrip().splitlines()]


def matches(promised: str, printed: str) -> bool:
    pattern = re.escape("\n".join(lines(promised))).replace('"…"', r'"(?:[^"\\]|\\.)*"')
    return bool(re.fullmatch(pattern, "\n".join(lines(printed))))


def check(guide: Path, binary: Path, translator: Path) -> bool:
    ports = free_ports()
    text = re.sub(rf"(?<=:)({'|'.join(PORTS)})\b", lambda port: ports[port[0]], guide.read_text(encoding="utf-8"))
    steps = read_steps(text)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tokend").symlink_to(binary.resolve())
        env = {name: value for name, value in os.environ.items() if not name.startswith("TOKEND_")}
        env["PATH"] = os.pathsep.join([folder, str(translator.absolute().parent), env["PATH"]])
        env["TOKEND_LISTEN"] = f"127.0.0.1:{ports['8080']}"
        outputs = run(steps, Path(folder), env)

    # `run` adds a last, empty step, which is reached only if all the others succeed.
    finished, problems = outputs[:-1], []
    for step, printed in zip(steps, finished, strict=False):
        if step.promised is not None and not matches(step.promised, printed):
            difference = difflib.unified_diff(lines(step.promised), lines(printed), "promised", "printed", lineterm="")
            problems.append((step.line, "\n".join(difference)))
    if len(finished) < len(steps):
        problems.append((steps[len(finished)].line, f"the commands failed or timed out:\n{outputs[-1]}"))
    compared = sum(step.promised is not None for step in steps)
    for line, problem in problems:
        print(f"FAIL {guide.name}:{line}\n{problem}")
    print(f"{guide.name}: {len(steps)} steps, {compared} outputs to compare, {len(problems)} failed", flush=True)
    return compared > 0 and not problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("guides", nargs="*", type=Path, default=sorted(GUIDES.glob("*.md")))
    parser.add_argument("--bin", default="target/release/tokend", type=Path)
    parser.add_argument(
        "--translator",
        default=sys.executable,
        type=Path,
        help="a Python with ctranslate2, transformers, torch and numpy (default: this one)",
    )
    args = parser.parse_args()
    passed = [check(guide, args.bin, args.translator) for guide in args.guides]
    return int(not passed or not all(passed))


if __name__ == "__main__":
    sys.exit(main())
