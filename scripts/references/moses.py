"""sacremoses, and opus-fast-mosestokenizer for the fast dialect."""

import hashlib
import itertools
import json
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import icu
import mosestokenizer
from sacremoses import MosesDetokenizer, MosesPunctNormalizer, MosesTokenizer
from sacremoses.corpus import NonbreakingPrefixes

from . import bpe
from .case import FILES, TEXTS, Case, Row

CODES = sorted(set(NonbreakingPrefixes().available_langs.values()))
LANGUAGES = [*CODES, "ja", "ko", "cjk", "cz", "english", "german", "EN", "pt-BR", "FR", "fr-FR", "fra_Latn"]
# By default tokend also joins curly quotes to their words, which sacremoses does not.
PLAIN_DECODING: Row = {"typographic_quotes": False}
# Each mark that has a rule of its own comes several times.
MARKS = [*"....,,,''''--`\"&|<>[]()@:;?!%$€¿\\{}/#_=~+"]
LETTERS = [*"asxAZéЯ159٣²Ⅷⓐª〇日のカ한कि\u094d\u0301😀", "No", "Mr", "pp", "z.B", "Art", "etc", "all", "li", "mail"]
SPACES = [*"  \t\n\r\x01\x1c\x7f\x85\u00a0\u2028\u3000"]
ALPHABET = [*MARKS, *LETTERS, *SPACES, *"„“”’–", "...", "@-@", "&amp;", "&apos;", "&bar;", "&#91;"]
TYPOGRAPHY = [*'()()%:;?!.,.,`\'""„“”–—´‘‚’…««»»<\r \t15٣a', *"\u00a0" * 6, "nº", "ºC", "cm"]
PATTERNS = [r"https?://\S+", r"</?\w+>", r"\{ ?[a-c.,' ]+\}", r"(?<=#)[a-c]", r"a-b\.?"]
PROTECTED = [*MARKS, *"abcs5 \t\x01é#{}", "http://", "HTTPS://a.b", "<b>", "</é>", "{a, b}", "{ c'", "a-b", "A-B", "#a"]
FAST = [*MARKS, *LETTERS, *SPACES, *"–‐－ǅ\u00ad\u20dd\ue000\u0378\u2029«’", "EU:n", "a:s", "fil", "Fil", "no"]
SENTENCES = [
    "Mr. Smith met Dr. No at 5 p.m. in the U.S. on Jan. 3rd. See No. 5, Art. 12, etc. and z.B. Nr. 7.",
    "It's the dogs' bowl, isn't it? 'Tis the 1990's rock'n'roll, 4' by 6'. He said 'no.'",
    "L'eau d'ici, qu'est-ce ? «\u00a0Oui\u00a0!\u00a0» dit-il : 50 % ; 1\u00a0000\u00a0000 (net) .",
    '„Halt!“, rief er – ``so\'\'. “Stop!” he said… it’s "done", "over." Then—nothing.',
    "¿Pay £5, $3,000.50 or 1.234,56 €? a,b 4, 5 ²,5 a,,5 well-known -5 a--b x-1-y EU:n) 6,",
    "Tom & Jerry <b>bold</b> &amp; a|b [x] HTTP://a.b/c?d=1, {a, b}'s {a,  b} #a a-b. A-B",
    "日本語のカナ.漢. 한국어 말-글 नमस्ते 3 , 14 .",
]
TOKENS = [
    ["@-@", "a", "@-@", "@-@", "b", "", "&amp;lt;", "&bar;", "&bra;", "x y", "&ket;", "&#124;", "&", "@-@"],
    ["(", "?", "$", "5", "!", "%", "l'", "eau", "l'", "5", "'s", "Jones", "'", "'", "a", "'", "``", "b", "``"],
    ["„", "a", "“", "“", "b", "”", '"', "c", '"', "日", "本", "한", "국", "a", "1", ",", "5", "."],
]
# Every text of up to this many of these strings is tried.
SHORT_TEXTS = [
    ("moses", "en", [*"as5', .²"], 5),
    ("moses", "fr", [*"a5', .$"], 5),
    ("moses", "cs", [*"5,.„“' "], 5),
    ("moses-dashes", "zh", [*"a日〇-,.' "], 5),
    ("moses-punctuation", "en", [*"(). ,\"'5%\u00a0"], 4),
    ("moses-punctuation", "de", [*'.,"< 5\u00a0'], 5),
    ("moses-protected", "en", [*"s5',. ", "#a", "{c c}"], 5),
    ("moses-fast", "en", [*"aZ5日-.,' ", "No"], 5),
    ("moses-fast", "fi", [*"5-)?= '", "a:s"], 5),
    ("moses-fast-options", "fr", [*"a5-–.,' \u0378"], 5),
]


def visible(text: str) -> list[str]:
    return [c for c in text if unicodedata.category(c)[0] not in "ZC"]


def library_code(lang: str) -> str:
    """The libraries take a code letter for letter, so ICU says which language `FR` or `fra_Latn` is."""
    if lang.lower() in (*NonbreakingPrefixes().available_langs, "cjk", "cz"):
        return lang.lower()
    language = str(icu.Locale.createCanonical(lang).getLanguage())
    return language if language in (*CODES, "ja", "ko") else lang


def usual_dialect(lang: str, **options: Any) -> Callable[[str], list[str] | None]:
    tokenizer = MosesTokenizer(lang)
    return lambda text: tokenizer.tokenize(text, **options)


def fast_dialect(lang: str, escape: bool = False, **options: Any) -> Callable[[str], list[str] | None]:
    lang = lang if lang in CODES and lang != "tdt" else "en"
    tokenizer = mosestokenizer.MosesTokenizer(lang, escape_xml=escape, **options)
    plain = mosestokenizer.MosesTokenizer(lang)

    def tokenize(text: str) -> list[str] | None:
        # The library overruns a buffer if a text is mostly escapes. These spaces only make room.
        padded = "\u00a0" * (len(text) + 1) + text
        return tokenizer.tokenize(padded) if visible("".join(plain.tokenize(padded))) == visible(text) else None

    return tokenize


def case(name: str, alphabet: Sequence[str], requests: Sequence[Row], **config: Any) -> Case:
    lang, is_fast = config.get("lang", "en"), config.get("dialect") == "fast"
    options = {key: config[key] for key in ("escape", "aggressive_dash_splits", "protected_patterns") if key in config}
    subwords = bpe.reference(**config["bpe"]) if "bpe" in config else None
    dialect = cache(lambda lang: (fast_dialect if is_fast else usual_dialect)(lang, **options))
    normalizer, code = cache(MosesPunctNormalizer), cache(library_code)
    detokenizer = MosesDetokenizer(code(config.get("target_lang", lang)))

    def encode(request: Row) -> Row | None:
        text, its_lang = request["text"], code(request.get("lang", lang))
        words = dialect(its_lang)(normalizer(its_lang).normalize(text) if config.get("normalize_punctuation") else text)
        if words is None:
            return None
        if subwords is None:
            return {"tokens": words}
        pieces = [(token, index) for index, word in enumerate(words) for token in subwords.segment_tokens([word])]
        return {"tokens": [token for token, _ in pieces], "word_ids": [index for _, index in pieces]}

    def decode(tokens: list[str]) -> str:
        words = " ".join(tokens).replace("@@ ", "").split(" ") if subwords else tokens
        return str(detokenizer.detokenize(words, unescape=config.get("escape", not is_fast)))

    return Case(name, {"kind": "moses", **config, **PLAIN_DECODING}, encode, {"tokens": decode}, requests, alphabet)


def requests(texts: Sequence[str], languages: Sequence[str] = (), text: str = "") -> list[Row]:
    return [
        *({"text": each} for each in texts),
        *({"text": text, "lang": lang} for lang in languages),
        *({"tokens": tokens} for tokens in TOKENS),
    ]


def abbreviation_requests() -> Iterator[Row]:
    """For each language, its last abbreviation among some that tell the lists apart."""
    for lang in LANGUAGES:
        last = MosesTokenizer(library_code(lang)).NONBREAKING_PREFIXES[-1].split()[0]
        yield {"text": f"{last}. Mrs. Fil. Art. No. 1 l'a 日の한국", "lang": lang}


def cases() -> Iterator[Case]:
    usual, typography = requests(SENTENCES), requests(SENTENCES, ["de", "cz", "it"], SENTENCES[3] + " 1\u00a02")
    yield case("moses", ALPHABET, [*requests([*TEXTS, *SENTENCES]), *abbreviation_requests()])
    yield from (case(f"moses-{lang}", ALPHABET, usual, lang=lang) for lang in ("fr", "cs", "ko"))
    yield case("moses-dashes", ALPHABET, usual, lang="ja", aggressive_dash_splits=True, escape=False)
    yield case("moses-protected", PROTECTED, usual, protected_patterns=PATTERNS, aggressive_dash_splits=True)
    yield case("moses-punctuation", TYPOGRAPHY, typography, normalize_punctuation=True)
    pipeline = {"lang": "de", "target_lang": "it", "normalize_punctuation": True, "bpe": {"codes": bpe.V02}}
    yield case("moses-bpe", [*TYPOGRAPHY, "the", "river", "&", "@"], usual, **pipeline)
    yield case("moses-fast", FAST, [*requests([*TEXTS, *SENTENCES]), *abbreviation_requests()], dialect="fast")
    yield case("moses-fast-fi", FAST, usual, dialect="fast", lang="fi")
    yield case("moses-fast-options", FAST, usual, dialect="fast", lang="it", aggressive_dash_splits=True, escape=True)


def train() -> None:
    """Writes a digest of the tokens of all short texts, and of what they decode to."""
    by_name, lines = {case.name: case for case in cases()}, []
    for model, lang, parts, most in SHORT_TEXTS:
        options = {key: value for key, value in by_name[model].config.items() if key != "kind"}
        reference, digest = case(model, parts, [], **options | {"lang": lang}), hashlib.sha256()
        for text in ("".join(each) for count in range(most + 1) for each in itertools.product(parts, repeat=count)):
            row = reference.row({"text": text})
            assert row, f"the reference loses a character of {text!r}"
            digest.update(f"{' '.join(row['answer']['tokens'])}\n{row['decoded']['tokens']}\n".encode())
        line = {"model": model, "lang": lang, "parts": parts, "most": most, "sha256": digest.hexdigest()}
        lines.append(json.dumps(line) + "\n")
    (FILES / "moses-short-texts.jsonl").write_text("".join(lines))
