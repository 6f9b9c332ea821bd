"""pyonmttok's Tokenizer, and Lua OpenNMT's SentencePiece hook over it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyonmttok
import sentencepiece

from .case import CORPUS, FILES, TEXTS, Case, Row

CODES, LUA_CODES = FILES / "onmt-codes.txt", FILES / "onmt-lua-codes.txt"
CASELESS_CODES, VOCABULARY = FILES / "onmt-caseless-codes.txt", FILES / "onmt-vocabulary.txt"
UNIGRAM, BPE = FILES / "spm-unigram.model", FILES / "spm-bpe-bytes.model"
FEATURE = "￨"
JOINERS: Row = {"joiner_annotate": True}
SPACERS: Row = {"spacer_annotate": True}
PRESERVE: Row = {"preserve_placeholders": True, "preserve_segmented_tokens": True}
# The library stops at a NUL, and joins the words around the others. tokend takes each as a space.
AS_SPACES = str.maketrans(dict.fromkeys("\0\t\n\x0b\x0c\r\x85", " "))
ALPHABET = [
    *"aeistAIT019.,-_'!@ \0\t\n\x0b\x0c\r\x85\ufeff\u00a0\u3000\u2028\u200d｟｠▁￭￨％＃：■",
    *"éÉİıßΣςάǅȺⅧⒶ½\u0301\u0307\u0345\u093f\u0e31кДก日本のカー⼈㆒\u0640ب、😀",
    *["the", "River", "MILL", "ing", "ij", "｟ph｠", "｟a b｠", "％0020", "％00e9", "@@", "<w>", "</w>"],
    *["｟mrk_case_modifier_C｠", "｟mrk_begin_case_region_U｠", "｟mrk_end_case_region_U｠"],
]
OWN_TEXTS = [
    "It costs £2,000.50 (e-mail my_file.txt), -1 or 3rd.",
    "WiFi iPhone7 U.S.A. 2 A BIG-TIME 10 MILLS, I said",
    "a｟ph｠b 1｟x y｠2 (｟a｠｟b｠) ｟｠ ｟ph｠-a ｟open end",
    "pre￭ ￭post mid￭dle !￭ 50％ ＃1： ▁ ％0020",
    "IŞIK İzmir ıI ΟΔΌΣ Ǆ IJssel ǅa Ⅷ \u1c89",
    "abc日本語カーabก้าว  \u0301x a\u093f",
    "The￨det￨1 rivers￨noun￨2",
    "THE RIVERS running, Millers",
    "a\tb\nc\x0bd\x0ce\rf\x85g",
    "a\0b",
]
DECODED = [
    ["￭", "a", "", "￭", "b￭", "￭c￭", "@@@", "d@@", "▁", "▁e", "％0041％004g％ff050041％d800％0000％00", "｟％0041｠"],
    ["｟mrk_case_modifier_U｠", "￭", "ab", "cd", "｟mrk_begin_case_region_C｠", "ef", "｟g｠", "ij"],
    ["｟mrk_begin_case_region_C｠", "(ʻa", "ɤA", "1a", "ßǆ"],
    ["｟mrk_begin_case_region_U｠", "ή", "ήταν", "aɤß", "\u1c8a"],
]


def learn(lines: list[str], begin: list[str], end: list[str]) -> str:
    """The most frequent merges, for the layouts that only Lua OpenNMT could learn."""
    words = [f" {' '.join([*begin, *word, *end])} " for line in lines for word in line.split()]
    merges = []
    for _ in range(150):
        pairs = Counter(pair for word in words for pair in zip(word.split(), word.split()[1:], strict=False))
        [((left, right), _)] = pairs.most_common(1)
        words = [word.replace(f" {left} {right} ", f" {left}{right} ") for word in words]
        merges.append(f"{left} {right}\n")
    return "".join(merges)


def train() -> None:
    lines = CORPUS.read_text(encoding="utf-8").splitlines()
    learner = pyonmttok.BPELearner(symbols=150)
    learner.ingest_file(str(CORPUS))
    learner.learn(str(CODES))
    LUA_CODES.write_text("v3;true;true;false;<w>;</w>\n" + learn(lines, ["<w>"], ["</w>"]), encoding="utf-8")
    lowercase = [line.lower() for line in lines]
    CASELESS_CODES.write_text("v3;false;false;true;<w>;</w>\n" + learn(lowercase, [], []), encoding="utf-8")
    tokenizers = [
        library("aggressive", bpe_model_path=CODES, **JOINERS),
        library("aggressive", bpe_model_path=LUA_CODES, **SPACERS),
        library("none", sp_model_path=UNIGRAM),
    ]
    counts = Counter(token for tokenizer in tokenizers for line in lines[:8] for token in tokenizer(line))
    VOCABULARY.write_text("".join(f"{token} {count}\n" for token, count in counts.most_common()), encoding="utf-8")


def library(mode: str, **options: Any) -> Any:
    return pyonmttok.Tokenizer(mode, **{k: str(v) if isinstance(v, Path) else v for k, v in options.items()})


def is_ragged(tokenizer: Any, text: str) -> bool:
    """Whether some words have more features than others, which takes the library out of bounds."""
    words = tokenizer.tokenize(text, as_token_objects=True, training=False)
    return len({len(word.features) for word in words}) > 1


def case(name: str, mode: str, **options: Any) -> Case:
    tokenizer = library(mode, **options)
    has_words = mode != "none" or "bpe_model_path" in options or "sp_model_path" in options

    def encode(request: Row) -> Row | None:
        text = request["text"].translate(AS_SPACES) if has_words else request["text"]
        # Where a NUL is no space, tokend keeps what the library loses after it.
        if "\0" in text or is_ragged(tokenizer, text):
            return None
        tokens, features = tokenizer.tokenize(text, training=False)
        # The library gives no features to a marker that stands alone, and so shifts the rest.
        if any(len(column) != len(tokens) for column in features or ()):
            return None
        return {"tokens": [FEATURE.join(parts) for parts in zip(tokens, *(features or ()), strict=True)]}

    def decode(tokens: list[str]) -> str:
        if not options.get("case_feature") or not tokens:
            return str(tokenizer.detokenize(tokens))
        words, cases = zip(*(token.rsplit(FEATURE, 1) for token in tokens), strict=True)
        return str(tokenizer.detokenize(list(words), [[each.replace("M", "N") for each in cases]]))

    requests: list[Row] = [{"text": text} for text in [*TEXTS[1:4], *TEXTS[7:13], *OWN_TEXTS]]
    requests += [{"tokens": tokens} for tokens in DECODED if not options.get("case_feature")]
    config = {"kind": "opennmt", "mode": mode, **options}
    return Case(f"onmt-{name}", config, encode, {"tokens": decode}, requests, ALPHABET)


def line_case() -> Case:
    words = case("sp-line", "conservative", joiner="■", **JOINERS)
    processor = sentencepiece.SentencePieceProcessor(str(UNIGRAM))

    def encode(request: Row) -> Row | None:
        row = words.encode(request)
        return row and {"tokens": processor.encode(" ".join(row["tokens"]), out_type=str)}

    def decode(pieces: list[str]) -> str:
        line: str = processor.decode_pieces(pieces)
        return words.decoders["tokens"](line.split(" ")) if "■" in line else line

    config = {**words.config, "sp_model_path": UNIGRAM, "sp_input": "line"}
    requests = [request for request in words.requests if "text" in request]
    return Case(words.name, config, encode, {"tokens": decode}, requests, ALPHABET)


def greek_case() -> Case:
    """Capitals, and rules that look at a neighbour that Unicode has changed since the library's version."""
    plain = case("greek", "space", case_feature=True, lang="el")
    changed = "\u019b\u0264\u0277\u027c\u0295\ua7d3\ua7d5\uab4b\uab4c\U0001171e\u0897\u1c89\U0001df1f"
    texts = [f"{c}Σ A{c}Σ AΣ{c} ĸ'Σ{c}a" for c in changed]
    tokens = [[f"{c}ή{FEATURE}U", f"a{c}ή{FEATURE}U", f"a{c}Σ{FEATURE}C", f"aΣ{c}{FEATURE}C"] for c in changed]
    words = "ρολόι ρολο\u0301ι αίυ άίι ά\u0308ι ή ή\u0308 η\u0301' 1ή ªή ᾔ ᾷι ᾳ\u0345 ΐ ι\u0344υ ῥώ ϓι ßάι a\u0301"
    tokens.append([f"{word}{FEATURE}U" for word in words.split()])
    requests: list[Row] = [*({"text": text} for text in texts), *({"tokens": each} for each in tokens)]
    return replace(plain, requests=requests, alphabet=[*changed, *"ΣΣήΉΆΙΥᾼAaĸ'\u0301\u0308"])


def cases() -> Iterator[Case]:
    segment = {"segment_case": True, "segment_numbers": True, "segment_alphabet_change": True}
    restricted = {"vocabulary_path": VOCABULARY, "vocabulary_threshold": 2}
    yield case("conservative", "conservative", **JOINERS)
    yield case("aggressive", "aggressive", support_prior_joiners=True, **JOINERS)
    yield case("char", "char", spacer_new=True, **SPACERS)
    yield case("space", "space", support_prior_joiners=True, **JOINERS, **PRESERVE)
    yield case("none", "none", joiner="@@", joiner_new=True, **JOINERS)
    yield case("separators", "conservative", with_separators=True, no_substitution=True)
    yield case("segment", "aggressive", segment_alphabet=["Han", "Thai", "Katakana"], **segment, **JOINERS, **PRESERVE)
    yield case("isolated-marks", "conservative", allow_isolated_marks=True, **segment, **SPACERS, **PRESERVE)
    yield case("case-feature", "conservative", case_feature=True, bpe_model_path=LUA_CODES, **JOINERS)
    yield case("case-markup", "aggressive", case_markup=True, lang="el", bpe_model_path=CODES, **JOINERS)
    yield case("case-soft", "aggressive", case_markup=True, soft_case_regions=True, lang="tr", **JOINERS, **PRESERVE)
    yield case("bpe-caseless", "space", bpe_model_path=CASELESS_CODES, no_substitution=True, **JOINERS)
    yield case("bpe-restricted", "aggressive", bpe_model_path=CODES, **restricted, **segment, **JOINERS, **PRESERVE)
    yield case("bpe-restricted-lua", "conservative", bpe_model_path=LUA_CODES, **restricted, **SPACERS)
    yield case("sp-none", "none", sp_model_path=UNIGRAM, **restricted)
    yield case("sp-words", "aggressive", sp_model_path=BPE, case_feature=True, **JOINERS, **PRESERVE)
    yield line_case()
    yield greek_case()
