"""Transformers' BertJapaneseTokenizer, over fugashi, SudachiPy, and rhoknp with a stand-in for Juman++."""

import hashlib
import json
import os
import tempfile
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from transformers import BertJapaneseTokenizer
from transformers.models.bert_japanese.tokenization_bert_japanese import BasicTokenizer

from . import japanese_files
from .case import TEXTS, Case, Row
from .japanese_files import FOLDER, MECAB, SENTENCES, SPM, USER_DICTIONARY, USER_WORDS, VOCAB, WORDS

HARD = [
    *SENTENCES,
    "東京都病院にいったく。一10",
    "ﾄｳｷｮｳのｶﾞｲﾄﾞ、㍿附属　Ｔシャツ① \U0001e030\u0301",
    " The Tシャツ new york a  円 ΟΔΟΣ Café\t\n",
    "川@1 @ #\\ EOS\r\n山\u2028海",
    "``tea''  '''の a1, x20,, 5,",
    "😀😀𠮷野☃\uffff\uffff_a _ 一二3山ーあアー",
    "ア" * 27 + "1" * 26 + "a" * 101,
]
ALPHABET = [
    *WORDS,
    *USER_WORDS,
    *"aAb1205,.'`\"#@_(-)〜 \t\n\r\x1c\x85\u3000\u200b\u2028\ufffd\uffffアーあ一二漢ｶﾞか\u3099゛㍿①éΣİ\u0301\u0323▁☃",
    *["\u1112", "\u1161", "\u11ab", "\U0001e030", "いっ", "たく", "東京都病院", "ア" * 12, "1" * 12, "a" * 50],
]
SUBWORDS: list[Row] = [
    {"vocab": VOCAB},
    {"vocab": VOCAB, "subword_tokenizer_type": "character"},
    {"spm_file": SPM, "subword_tokenizer_type": "sentencepiece"},
    {"vocab": VOCAB, "do_subword_tokenize": False},
]
LOWER: Row = {"do_lower_case": True, "never_split": ["Tシャツ", "A", "The", "a.", "Café"]}
STAND_IN = FOLDER / "jumanpp"
PROJECTIONS = ["normalized", "reading", "dictionary", "dictionary_and_surface", "normalized_and_surface"]


def analyzer(name: str, **table: Any) -> Row:
    return {"word_tokenizer_type": name, name: table}


def reference(config: Row) -> Any:
    """The library's tokenizer for a model's keys."""
    keys = {key: value for key, value in config.items() if key != "lower_case_first"}
    if table := dict(keys.pop("mecab", {})):
        users = "".join(f" -u {path}" for path in table.pop("user_dictionaries", []))
        option = f"-r {os.devnull} -d {table.pop('dictionary')}{users}"
        keys["mecab_kwargs"] = {"mecab_dic": None, "mecab_option": option, **table}
    if table := dict(keys.pop("sudachi", {})):
        names = {"split_mode": "sudachi_split_mode", "projection": "sudachi_projection"}
        keys["sudachi_kwargs"] = {"sudachi_dict_type": str(table.pop("dictionary"))}
        keys["sudachi_kwargs"] |= {names.get(key, key): value for key, value in table.items()}
    if table := dict(keys.pop("jumanpp", {})):
        os.environ["PATH"] = f"{table.pop('command').parent}{os.pathsep}{os.environ['PATH']}"
        keys["jumanpp_kwargs"] = table
    file = str(keys.pop("vocab", None) or keys.pop("spm_file"))
    return BertJapaneseTokenizer(file, spm_file=file, **keys)


def differs_on_purpose(text: str, config: Row, specials: list[str]) -> bool:
    line = unicodedata.normalize("NFKC", text).strip().replace("\r", "").replace("\n", "")
    is_comment = "jumanpp" in config and line.startswith("# ")
    return is_comment or any(part in text for part in [*specials, "\0"])


def case(name: str, config: Row, requests: Sequence[Row] = ()) -> Case:
    tokenizer = reference(config)
    markers = set(tokenizer.all_special_tokens) - {tokenizer.unk_token}

    def tokenize(text: str) -> list[str]:
        # `tokenize` lowers the whole text, and gives an empty one no token, before it calls `_tokenize`.
        return list((tokenizer.tokenize if config.get("lower_case_first") or not text else tokenizer._tokenize)(text))

    def encode(request: Row) -> Row | None:
        if differs_on_purpose(request["text"], config, tokenizer.all_special_tokens):
            return None
        sides = [tokenize(request[key]) for key in ("text", "pair") if key in request]
        ids = [tokenizer.convert_tokens_to_ids(side) for side in sides]
        if not requests:
            tokens = [tokenizer.cls_token, *sides[0], tokenizer.sep_token]
            return {"ids": tokenizer.build_inputs_with_special_tokens(ids[0]), "tokens": tokens}
        limit = {"max_length": request["max_length"], "padding": request.get("padding", False)}
        out = tokenizer.prepare_for_model(*ids, truncation=True, **limit)
        return {"ids": out["input_ids"], "type_ids": out["token_type_ids"], "attention_mask": out["attention_mask"]}

    def decode(tokens: list[str]) -> str:
        text = str(tokenizer.convert_tokens_to_string([token for token in tokens if token not in markers]))
        # SentencePiece leaves the marker in a piece that it does not know.
        return text.replace("▁", " ") if "spm_file" in config else text

    def decode_ids(ids: list[int]) -> str:
        return decode(tokenizer.convert_ids_to_tokens(ids))

    # The rows of `requests` have ids and no tokens.
    decoders: dict[str, Callable[[list[Any]], str]] = {"ids": decode_ids} if requests else {"tokens": decode}
    texts = [{"text": text} for text in HARD + TEXTS[1:4] + TEXTS[7:15]]
    alphabet = () if requests else ALPHABET
    return Case(name, {"kind": "bert-japanese", **config}, encode, decoders, requests or texts, alphabet)


def pairings(mecab: Path, sudachi: Path) -> Iterator[Row]:
    """Every way of finding words with every way of cutting them, and each option somewhere."""
    for index, subwords in enumerate(SUBWORDS):
        lower, trim, raw = LOWER if index % 2 else {}, index > 1, index != 1
        options = {"trim_whitespace": trim, "normalize_text": raw}
        yield subwords | {"do_word_tokenize": False}
        yield subwords | lower
        yield subwords | lower | analyzer("mecab", dictionary=mecab, normalize_text=raw)
        yield subwords | lower | analyzer("sudachi", dictionary=sudachi, split_mode="ACAB"[index], **options)
        yield subwords | lower | analyzer("jumanpp", command=STAND_IN, **options)
    yield SUBWORDS[-1] | analyzer("jumanpp", command=STAND_IN)
    for projection in [*PROJECTIONS, "normalized_nouns"]:
        yield SUBWORDS[-1] | analyzer("sudachi", dictionary=sudachi, split_mode="C", projection=projection)


def every_character() -> str:
    """A digest of what each code point gives among characters that it may combine with or give a form to."""
    splitters = [BasicTokenizer(lower, tokenize_chinese_chars=False) for lower in (False, True)]
    digest = hashlib.sha256()
    for code in (*range(0xD800), *range(0xE000, 0x110000)):
        text = f"aΣ{chr(code)}\u0323 {chr(code)}Σ \u1112{chr(code)}"
        words = [word for splitter in splitters for word in splitter.tokenize(text)]
        digest.update("".join(f"{word} " for word in [*words, unicodedata.normalize("NFKC", text).lower()]).encode())
    return digest.hexdigest()


def train() -> None:
    japanese_files.write()
    (FOLDER / "every-character.sha256").write_text(every_character())
    with tempfile.TemporaryDirectory() as folder:
        record_pairings(japanese_files.compile_sudachi(Path(folder)))


def record_pairings(sudachi: Path) -> None:
    """These stay out of the served test models: one needs a dictionary compiled, and one a process."""

    def name(path: Path) -> str:
        return path.name if path == sudachi else f"./{path.relative_to(FOLDER)}"

    rows = []
    for config in pairings(MECAB, sudachi):
        encode = case("", config).encode
        answers = {text: answer["tokens"][1:-1] for text in HARD if (answer := encode({"text": text}))}
        rows.append(json.dumps([config, list(answers.values())], default=name, ensure_ascii=False))
    lines = [json.dumps(HARD, ensure_ascii=False), *rows]
    (FOLDER / "pairings.jsonl").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def pair_requests() -> Iterator[Row]:
    for first, second in [(0, 0), (1, 6), (6, 1), (4, 4), (5, 6), (6, 5)]:
        pair = {"text": "川 " * first, "pair": "山 " * second}
        yield from (pair | {"max_length": length} for length in (4, 8, 9))
        yield pair | {"max_length": 10, "padding": "max_length"}


def cases() -> Iterator[Case]:
    wordpiece, character, sentencepiece, whole = SUBWORDS
    mecab = analyzer("mecab", dictionary=MECAB)
    yield case("japanese-basic", character | LOWER)
    yield case("japanese-mecab", wordpiece | mecab | {"do_lower_case": True, "lower_case_first": True})
    yield case("japanese-mecab-user", whole | analyzer("mecab", dictionary=MECAB, user_dictionaries=[USER_DICTIONARY]))
    yield case("japanese-sentencepiece", sentencepiece | {"do_word_tokenize": False})
    yield case("japanese-pairs", wordpiece, list(pair_requests()))
