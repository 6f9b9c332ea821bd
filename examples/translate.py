"""Translates a text file from English to German with tokend and CTranslate2.

ct2-transformers-converter --model google-t5/t5-small --quantization int8 --copy_files spiece.model --output_dir t5
tokend serve &
python examples/translate.py t5 letter.txt
"""

import argparse
import json
import urllib.request
from pathlib import Path
from typing import Any

import ctranslate2

PREFIX = "translate English to German: "
PROTECT = ["url", "email", "template", "tag", "emoji"]


def documents(server: str, operation: str, **body: Any) -> Any:
    request = json.dumps({"model": "t5", **body}).encode()
    with urllib.request.urlopen(f"{server}/v1/documents/{operation}", request) as response:
        return json.load(response)


def translate(text: str, translator: ctranslate2.Translator, server: str, protect: list[str] = PROTECT) -> Any:
    source = documents(server, "encode", text=text, lang="en", prefix=PREFIX, protect=protect, max_length=128)
    tokens = [segment["tokens"] for segment in source["segments"]]
    results = translator.translate_batch(tokens, beam_size=1, max_batch_size=32)
    hypotheses = [result.hypotheses[0] for result in results]
    return documents(server, "decode", layout=source["layout"], tokens=hypotheses, target_lang="de")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", help="the folder that CTranslate2's converter wrote")
    parser.add_argument("file", type=Path)
    parser.add_argument("--server", default="http://127.0.0.1:8080")
    args = parser.parse_args()
    german = translate(args.file.read_bytes().decode(), ctranslate2.Translator(args.model), args.server)
    print(german["text"], end="")
    if german["lost"]:
        raise SystemExit(f"the model dropped or repeated: {german['lost']}")
