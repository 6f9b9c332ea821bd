"""Translates a page, a Markdown file, subtitles or plain text from English to German, with tokend and CTranslate2.

python examples/convert_t5.py t5
tokend serve &
python examples/translate.py t5 page.html
"""

import argparse
import json
import sys
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

import ctranslate2

# From GET /v1/models/t5. The server refuses a call if its tokens are no longer those that the model was trained on.
FINGERPRINT = "f7db699b7bc20a0224f16530a7c20842"
PREFIX = "translate English to German: "
FORMATS = {".html": "html", ".htm": "html", ".xml": "xml", ".md": "markdown", ".srt": "srt", ".vtt": "vtt"}


def documents(server: str, operation: str, **body: Any) -> Any:
    request = json.dumps({"model": "t5", "fingerprint": FINGERPRINT, **body}).encode()
    try:
        with urllib.request.urlopen(f"{server}/v1/documents/{operation}", request) as response:
            return json.load(response)
    except urllib.error.HTTPError as error:
        raise SystemExit(error.read().decode()) from None


def translate(text: str, translator: ctranslate2.Translator, server: str, **options: Any) -> Any:
    source = documents(server, "encode", text=text, prefix=PREFIX, **options)
    tokens = [segment["tokens"] for segment in source["segments"]]
    # CTranslate2 would cut a translation off at 256 tokens, and a segment may have 512.
    results = translator.translate_batch(tokens, max_batch_size=32, max_decoding_length=1024, return_attention=True)
    hypotheses, attention = [it.hypotheses[0] for it in results], [it.attention[0] for it in results]
    return documents(server, "decode", layout=source["layout"], tokens=hypotheses, attention=attention)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", help="the folder that CTranslate2's converter wrote")
    parser.add_argument("file", type=Path)
    parser.add_argument("--server", default="http://127.0.0.1:8080")
    args = parser.parse_args()
    text, kind = args.file.read_bytes().decode(), FORMATS.get(args.file.suffix.lower(), "text")
    german = translate(text, ctranslate2.Translator(args.model), args.server, format=kind, markup="alignment")
    print(german["text"], end="")
    for span in german["lost"]:
        print(f"check the place of {span['text']} in segment {span['segment']}", file=sys.stderr)
    if incomplete := sorted({*german["empty"], *german["unknown"]}):
        raise SystemExit(f"the model left out all or part of segments {incomplete}")
