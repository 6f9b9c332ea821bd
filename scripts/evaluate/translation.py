"""Translates English news into German with t5-small, with default protection and with `protect: []`.

It gives the chrF of both, and counts the templates, URLs, addresses, emoji, names and symbols that the model
carries through a translation. It fails if protection lowers chrF, or if a protected span is missing from the text.
"""

import argparse
import random
import re
import runpy
import sys
from collections import Counter
from pathlib import Path

import ctranslate2
import tokend
from sacrebleu.metrics.chrf import CHRF

from scripts import ROOT

EXAMPLE = runpy.run_path(str(ROOT / "examples/translate.py"))
WORDS = ["name", "count", "user", "date", "total", "order", "city", "price", "support", "news"]
FORMS = {
    "template": ["{a}", "{{a}}", "{{ a.b }}", "${a_b}", "%s", "%(a)s"],
    "url": ["https://example.com/a", "https://www.example.org/a/b?id=7", "http://a.example.net/b.html"],
    "email": ["a@example.com", "a.b@example.org"],
    "emoji": ["😀", "🎉", "👍🏽", "❤️", "🇩🇪"],
    "unknown": ["Dvořák", "Łódź", "→", "10⁶", "1½", "東京"],
}
SETTINGS: dict[str, list[str] | None] = {"default": None, "protect: []": []}


class Translator:
    """Translates greedily, and each distinct segment once, so that equal inputs get equal outputs."""

    def __init__(self, folder: Path) -> None:
        self.model, self.tokenizer = ctranslate2.Translator(str(folder), compute_type="int8"), tokend.Tokenizer("t5")
        self.done: dict[tuple[str, ...], list[str]] = {}

    def translate(self, lines: list[str], protect: list[str] | None) -> tokend.Translation:
        source = self.tokenizer.encode_document("\n".join(lines), prefix=EXAMPLE["PREFIX"], protect=protect)
        segments = [tuple(segment.tokens) for segment in source.segments]
        new = sorted(set(segments) - self.done.keys())
        results = self.model.translate_batch([list(tokens) for tokens in new], beam_size=1, max_batch_size=32)
        self.done |= {tokens: result.hypotheses[0] for tokens, result in zip(new, results, strict=True)}
        hypotheses = [self.done[tokens] for tokens in segments]
        return self.tokenizer.decode_document(source.layout, tokens=hypotheses)


def keeps_chrf(translator: Translator, english: list[str], german: list[str]) -> bool:
    curly = sum(bool(re.search("[‘’“”]", line)) for line in english)
    print(f"{len(english)} lines, {curly} with curly quotes")
    scores, chrf = [], CHRF()
    for name, protect in SETTINGS.items():
        before, answer = len(translator.done), translator.translate(english, protect)
        scores.append(chrf.corpus_score(answer.text.split("\n"), [german]).score)
        print(f"{name}: chrF {scores[-1]:.3f}, {len(translator.done) - before} new segments", flush=True)
    print(chrf.get_signature())
    return bool(scores[0] >= scores[1])


def plant(sentence: str, kind: str, draw: random.Random) -> tuple[str, str]:
    """A span of this kind, and the sentence with it between any two words."""
    form, names, words = draw.choice(FORMS[kind]), dict(zip("ab", draw.sample(WORDS, 2), strict=True)), sentence.split()
    span = re.sub(r"(?<![a-z])[ab](?![a-z])", lambda letter: names[letter[0]], form)
    words.insert(draw.randrange(1, len(words)), span)
    return span, " ".join(words)


def keeps_spans(translator: Translator, english: list[str], count: int, draw: random.Random) -> bool:
    """A span survives if the translation of its line has it exactly once."""
    kinds = list(FORMS) * (count // len(FORMS))
    sentences = draw.sample([line for line in english if " " in line], len(kinds))
    spans, lines = zip(*(plant(line, kind, draw) for line, kind in zip(sentences, kinds, strict=True)), strict=True)
    survivors = []
    for name, protect in SETTINGS.items():
        answer = translator.translate(list(lines), protect)
        german = answer.text.split("\n")
        kept = Counter(kind for kind, span, line in zip(kinds, spans, german, strict=True) if line.count(span) == 1)
        survivors.append(kept.total())
        by_kind = ", ".join(f"{kind} {kept[kind]}" for kind in FORMS)
        print(f"{name}: {kept.total()} of {len(spans)} spans survive ({by_kind}), {len(answer.lost)} in `lost`")
    return survivors[0] == len(spans)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="t5-small for CTranslate2")
    parser.add_argument("english", type=Path, help="one sentence a line")
    parser.add_argument("german", type=Path, help="their translations, line by line")
    parser.add_argument("--lines", type=int, default=500, help="how many of the first lines chrF is taken on")
    parser.add_argument("--spans", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    english, german = (file.read_text(encoding="utf-8-sig").splitlines() for file in (args.english, args.german))
    translator = Translator(args.model)
    chrf = args.lines == 0 or keeps_chrf(translator, english[: args.lines], german[: args.lines])
    spans = args.spans == 0 or keeps_spans(translator, english, args.spans, random.Random(args.seed))
    return int(not (chrf and spans))


if __name__ == "__main__":
    sys.exit(main())
