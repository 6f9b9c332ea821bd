"""Runs each example of the manual that uses a shipped model, and compares what it prints with the line below it."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

from differential import serve

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE = re.compile(r"^((?:curl|echo) (?:.*\\\n)*.*)\n(?!```)(.+)$", re.MULTILINE)
MODEL = re.compile(r'(?:"model": "|--model )([\w.-]+)')


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", default="target/release/tokend", type=Path)
    binary = parser.parse_args().bin.resolve()
    shipped = {file.stem for file in (ROOT / "config/models").iterdir()}
    env = os.environ | {"PATH": f"{binary.parent}{os.pathsep}{os.environ['PATH']}"}
    ran = failed = 0
    with serve(str(binary), ROOT / "config") as url:
        for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]:
            for command, promised in EXAMPLE.findall(page.read_text(encoding="utf-8")):
                if not shipped & set(MODEL.findall(command)):
                    continue
                script = command.replace("localhost:8080", url)
                printed = subprocess.run(["sh", "-c", script], capture_output=True, text=True, env=env, cwd=ROOT).stdout
                ran += 1
                if printed.strip() != promised:
                    failed += 1
                    print(f"FAIL {page.relative_to(ROOT)}: {command}\n  promised {promised}\n  printed  {printed}")
    print(f"manual: {ran - failed} examples passed, {failed} failed")
    return int(failed > 0 or ran == 0)


if __name__ == "__main__":
    sys.exit(main())
