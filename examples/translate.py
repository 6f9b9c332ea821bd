"""Translates a page, a Markdown file, subtitles or plain text from English to German, with tokend and CTranslate2.

pip install ./python ctranslate2
python examples/convert_t5.py t5
python examples/translate.py t5 page.html
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import ctranslate2
import tokend

# Loading fails if the tokenizer's tokens are no longer those that the model was trained on.
FINGERPRINT = "f7db699b7bc20a0224f16530a7c20842"
PREFIX = "translate English to German: "
FORMATS = {".html": "html", ".htm": "html", ".xml": "xml", ".md": "markdown", ".srt": "srt", ".vtt": "vtt"}


def translate(
    text: str, translator: ctranslate2.Translator, tok: tokend.Tokenizer, **options: Any
) -> tokend.Translation:
    source = tok.encode_document(text, prefix=PREFIX, **options)
    tokens = [segment.tokens for segment in source.segments]
    # CTranslate2 would cut a translation off at 256 tokens, and a segment may have 512.
    results = translator.translate_batch(tokens, max_batch_size=32, max_decoding_length=1024, return_attention=True)
    hypotheses, attention = [it.hypotheses[0] for it in results], [it.attention[0] for it in results]
    return tok.decode_document(source.layout, tokens=hypotheses, attention=attention)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", help="the folder that CTranslate2's converter wrote")
    parser.add_argument("file", type=Path)
    parser.add_argument("--server", metavar="URL", help="tokenize on this server, and not in this process")
    args = parser.parse_args()
    text, kind = args.file.read_bytes().decode(), FORMATS.get(args.file.suffix.lower(), "text")
    load = tokend.Client(args.server).tokenizer if args.server else tokend.Tokenizer
    try:
        tok = load("t5", fingerprint=FINGERPRINT)
        german = translate(text, ctranslate2.Translator(args.model), tok, format=kind, markup="alignment")
    except tokend.Error as error:
        raise SystemExit(error) from None
    print(german.text, end="")
    for span in german.lost:
        print(f"check the place of {span['text']} in segment {span['segment']}", file=sys.stderr)
    if incomplete := sorted({*german.empty, *german.unknown}):
        raise SystemExit(f"the model left out all or part of segments {incomplete}")
