"""Runs examples/translate.py on a file of English sentences, one a line.

It compares the ids that the model is fed with those of Transformers' tokenizer, and counts the
templates, URLs, addresses and emoji that come through a translation, with and without protection.
"""

import argparse
import json
import random
import re
import runpy
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import ctranslate2
from transformers import AutoTokenizer

from differential import serve

EXAMPLE = runpy.run_path(str(Path(__file__).parent.parent / "examples/translate.py"))
WORDS = ["name", "count", "user", "date", "total", "order", "city", "price", "support", "news"]
FORMS = {
    "template": ["{a}", "{{a}}", "{{ a.b }}", "${a_b}", "%s", "%(a)s"],
    "url": ["https://example.com/a", "https://www.example.org/a/b?id=7", "http://a.example.net/b.html"],
    "email": ["a@example.com", "a.b@example.org"],
    "emoji": ["😀", "🎉", "👍🏽", "❤️", "🇩🇪"],
}
SENTENCES, SPANS, LEAST_SURVIVAL = 50, 200, 0.95


class Recorder:
    """A translator that remembers its last input."""

    def __init__(self, folder: Path) -> None:
        self.translator = ctranslate2.Translator(str(folder), compute_type="int8", intra_threads=1)
        self.fed: list[list[str]] = []

    def translate_batch(self, tokens: list[list[str]], **options: Any) -> Any:
        self.fed = tokens
        return self.translator.translate_batch(tokens, **options)


def same_ids(url: str, folder: Path, recorder: Recorder, sentences: list[str]) -> bool:
    """The reference gets the text of each segment, since a line may hold two sentences."""
    text, tokenizer = "\n".join(sentences), AutoTokenizer.from_pretrained("google-t5/t5-small")
    EXAMPLE["translate"](text, recorder, url)
    ids = {token: id for id, token in enumerate(json.loads((folder / "shared_vocabulary.json").read_bytes()))}
    fed = [[ids.get(token, ids["<unk>"]) for token in tokens] for tokens in recorder.fed]
    segments = EXAMPLE["documents"](url, "encode", text=text, lang="en")["segments"]
    wanted = [tokenizer(EXAMPLE["PREFIX"] + text[slice(*segment["span"])]).input_ids for segment in segments]
    same = sum(a == b for a, b in zip(fed, wanted, strict=True))
    print(f"ids: {same} of {len(fed)} segments, from {len(sentences)} lines, are those of Transformers", flush=True)
    return same == len(fed)


def plant(sentence: str, kind: str, draw: random.Random) -> tuple[str, str]:
    """A span of this kind, and the sentence with it between any two words."""
    form, names, words = draw.choice(FORMS[kind]), dict(zip("ab", draw.sample(WORDS, 2), strict=True)), sentence.split()
    span = re.sub(r"(?<![a-z])[ab](?![a-z])", lambda letter: names[letter[0]], form)
    words.insert(draw.randrange(1, len(words)), span)
    return span, " ".join(words)


def survival(url: str, recorder: Recorder, sentences: list[str], draw: random.Random) -> bool:
    """A span survives if the translation of its line has it exactly once."""
    kinds = list(FORMS) * (len(sentences) // len(FORMS))
    spans, lines = zip(*(plant(line, kind, draw) for line, kind in zip(sentences, kinds, strict=True)), strict=True)
    rates = []
    for name, protect in {"protected": EXAMPLE["PROTECT"], "unprotected": []}.items():
        german = EXAMPLE["translate"]("\n".join(lines), recorder, url, protect)["text"].split("\n")
        kept = Counter(kind for kind, span, line in zip(kinds, spans, german, strict=True) if line.count(span) == 1)
        rates.append(kept.total() / len(spans))
        by_kind = ", ".join(f"{kind} {kept[kind]}" for kind in FORMS)
        print(f"{name}: {kept.total()} of {len(spans)} spans survive, {rates[-1]:.1%} ({by_kind})", flush=True)
    return rates[0] >= LEAST_SURVIVAL


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="t5-small for CTranslate2, with its spiece.model")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--bin", default="target/release/tokend")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    lines = [line.strip() for line in args.corpus.read_text(encoding="utf-8-sig").split("\n")]
    lines, draw, recorder = [line for line in lines if " " in line], random.Random(args.seed), Recorder(args.model)
    with tempfile.TemporaryDirectory() as config:
        model = json.dumps(str(args.model.resolve() / "spiece.model"), ensure_ascii=False)
        Path(config, "models").mkdir()
        Path(config, "models/t5.toml").write_text(f'kind = "sentencepiece"\nmodel = {model}\nadd_eos = true\n')
        with serve(args.bin, Path(config)) as url:
            exact = same_ids(url, args.model, recorder, draw.sample(lines, SENTENCES))
            survives = survival(url, recorder, draw.sample(lines, SPANS), draw)
    return int(not (exact and survives))


if __name__ == "__main__":
    sys.exit(main())
