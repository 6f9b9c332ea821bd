"""Times a document of 1 MiB against its sentences as a batch, over loopback to a server with one thread.

The document is a file's lines, five to a paragraph, as plain text and as a page with a link or a word in bold in
every other sentence. The file is named for its language, as in `de.txt`.
"""

import argparse
import html
import http.client
import json
import os
import time
from pathlib import Path
from statistics import median

from scripts.common.server import post, serve
from scripts.references.case import Row

ROUNDS = 41


def document(file: Path) -> str:
    lines, space = file.read_text(encoding="utf-8-sig").split("\n"), "" if file.stem in {"zh", "ja"} else " "
    text = "\n\n".join(space.join(lines[start : start + 5]) for start in range(0, len(lines), 5))
    return text.encode()[: 1 << 20].decode(errors="ignore")


def page(file: Path) -> tuple[str, list[str]]:
    """The HTML, and the lines that it holds."""
    lines, parts, size = file.read_text(encoding="utf-8-sig").split("\n"), [], 0
    for index, line in enumerate(lines):
        words = html.escape(line).split(" ")
        element = ["<b>{}</b>", "{}", '<a href="/help?id=7">{}</a>', "{}"][index % 4]
        words[len(words) // 2] = element.format(words[len(words) // 2])
        parts.append(("</p>\n<p>" if index % 5 == 0 else " ") + " ".join(words))
        size += len(parts[-1].encode())
        if size > 1 << 20:
            return "".join(parts[:-1]), lines[:index]
    return "".join(parts), lines


def milliseconds(server: http.client.HTTPConnection, route: str, body: bytes) -> float:
    start = time.perf_counter()
    server.request("POST", f"/v1/{route}", body)
    response = server.getresponse()
    answer = response.read()
    if response.status != 200:
        raise SystemExit(answer.decode())
    return 1000 * (time.perf_counter() - start)


def compare(url: str, model: str, file: Path) -> None:
    text, common = document(file), {"model": model, "lang": file.stem}
    prepared = post(url, "documents/encode", common | {"text": text})
    sentences = [text[slice(*segment["span"])] for segment in prepared["segments"]]
    tokens = [segment["tokens"] for segment in prepared["segments"]]
    markup, lines = page(file)
    requests: dict[str, tuple[str, Row]] = {
        "batch": ("batch/encode", {"texts": sentences}),
        "document": ("documents/encode", {"text": text}),
        "unprotected": ("documents/encode", {"text": text, "protect": []}),
        "the page's lines": ("batch/encode", {"texts": lines}),
        "page": ("documents/encode", {"text": markup, "format": "html"}),
        "page for alignment": ("documents/encode", {"text": markup, "format": "html", "markup": "alignment"}),
        "batch back": ("batch/decode", {"tokens": tokens}),
        "document back": ("documents/decode", {"tokens": tokens, "layout": prepared["layout"]}),
    }
    bodies = [(route, json.dumps(common | keys, ensure_ascii=False).encode()) for route, keys in requests.values()]
    server = http.client.HTTPConnection(url.removeprefix("http://"))
    # Taking turns spreads the machine's noise evenly.
    rounds = [[milliseconds(server, *request) for request in bodies] for _ in range(ROUNDS)]
    times = (f"{name} {median(times):.1f} ms" for name, times in zip(requests, zip(*rounds, strict=True), strict=True))
    print(f"{file.stem}, {len(text.encode())} bytes, {len(sentences)} sentences: {', '.join(times)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--bin", default="target/release/tokend")
    parser.add_argument("--config", type=Path, default=Path("config"))
    parser.add_argument("--model", default="t5")
    args = parser.parse_args()
    os.environ |= {"TOKEND_MAX_BATCH_ITEMS": "100000", "TOKEND_THREADS": "1"}
    with serve(args.bin, args.config) as url:
        for file in args.files:
            compare(url, args.model, file)


if __name__ == "__main__":
    main()
