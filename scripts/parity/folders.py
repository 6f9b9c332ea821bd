"""Saves each Transformers class with each setting changed in turn. tokend must give the same ids, or refuse the folder.

Run it once with Transformers 4 and once with 5. A setting is both passed to the class before it saves, and written
into a saved config afterwards.
"""

import argparse
import io
import json
import logging
import os
import shutil
import sys
import tempfile
import urllib.request
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sentencepiece
import tokenizers
import transformers
from tokenizers import AddedToken
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

from scripts import DATA
from scripts.common.server import Row, batch, serve

FILES = DATA / "files"
CORPUS = DATA / "corpus.txt"
IS_VERSION_5 = transformers.__version__.startswith("5")
TEXTS = [
    "The river ran",
    " Café ÉTÉ 日本語, so",
    "a zorbix ran",
    "zorbix",
    "Zorbix, azorbixes  zorbix  so",
    "my_file x-y",
]
TEXTS += ["the [E1] river[E1]ran  [E1]", "[E1]so", "a <extra> and <mask> b [MASK] c", "one two", "川の水", ""]
REQUESTS: list[Row] = [{}, {"max_length": 6}, {"padding": "longest"}]

ARGUMENTS: list[Row] = [
    {},
    *({key: value} for value in (True, False) for key in ["add_bos_token", "add_eos_token", "add_prefix_space"]),
    *({key: value} for value in (True, False) for key in ["do_lower_case", "strip_accents", "legacy"]),
    {"legacy": False, "add_prefix_space": False},
    {"legacy": False, "add_prefix_space": True},
    *({key: False} for key in ["do_basic_tokenize", "tokenize_chinese_chars", "trim_offsets", "do_subword_tokenize"]),
    *({key: side} for key in ["truncation_side", "padding_side"] for side in ["left", "right"]),
    *({f"{role}_token": "<extra>"} for role in ["bos", "eos", "unk", "sep", "pad", "cls", "mask"]),
    {"additional_special_tokens": ["[E1]"]},
    {"extra_special_tokens": {"image_token": "[E1]"}},
    {"never_split": ["my_file"]},
    {"never_split": ["The", "river"]},
    {"legacy_behaviour": True},
    {"extra_ids": 0},
    {"sp_model_kwargs": {"add_bos": True}},
    {"sp_model_kwargs": {"nbest_size": 3}},
]
ADDITIONS: list[Callable[[Any], object]] = [
    lambda tokenizer: tokenizer.add_tokens(["zorbix", "one two"]),
    lambda tokenizer: tokenizer.add_tokens(["Zorbix", "river"]),
    lambda tokenizer: tokenizer.add_tokens([AddedToken("zorbix", single_word=True)]),
    lambda tokenizer: tokenizer.add_tokens([AddedToken("zorbix", lstrip=True, rstrip=True, normalized=False)]),
    lambda tokenizer: tokenizer.add_tokens(["[E1]"], special_tokens=True),
    lambda tokenizer: tokenizer.add_tokens([AddedToken("[E1]", single_word=True, lstrip=True)], special_tokens=True),
    lambda tokenizer: tokenizer.add_special_tokens({"pad_token": "<extra>"}),
    lambda tokenizer: tokenizer.add_special_tokens({"cls_token": "<extra>", "eos_token": "[E1]"}),
]
# Classes that have no fast tokenizer, and classes of which tokend has the Python one.
ONLY_PYTHON = {"Marian", "M2M100", "BertJapanese"}
HAS_PYTHON = ONLY_PYTHON | {"Bert", "DistilBert", "Nllb", "MBart", "MBart50", "XLMRoberta", "T5", "Llama"}


def bases(root: Path) -> Iterator[tuple[str, Path]]:
    """A folder for each class, from which Transformers can load it."""

    def base(name: str, source: Path, members: str, **arguments: Any) -> tuple[str, Path]:
        folder = root / name
        folder.mkdir()
        for member in members.split():
            shutil.copy(source / member, folder)
        suffix = "TokenizerFast" if members == "tokenizer.json" else "Tokenizer"
        (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": name + suffix, **arguments}))
        return name, folder

    packages, pieces = FILES / "packages", "sentencepiece.bpe.model"
    yield base("Marian", packages / "marian-separate", "source.spm target.spm vocab.json")
    yield base("M2M100", packages / "m2m100", f"{pieces} vocab.json", src_lang="de")
    # Version 5 finds no languages in a SentencePiece file.
    nllb_languages = {"extra_special_tokens": FAIRSEQ_LANGUAGE_CODES} if IS_VERSION_5 else {}
    yield base("Nllb", packages / "nllb", pieces, src_lang="deu_Latn", **nllb_languages)
    for name in ["MBart", "MBart50"]:
        yield base(name, packages / "nllb", pieces, src_lang="de_DE")
    yield base("XLMRoberta", trained(root / "xlmr", pieces), pieces)
    yield base("T5", trained(root / "t5", "spiece.model", pad_id=0, eos_id=1, unk_id=2, bos_id=-1), "spiece.model")
    options = {"model_type": "bpe", "byte_fallback": True, "remove_extra_whitespaces": False, "vocab_size": 560}
    llama = trained(root / "llama", "tokenizer.model", normalization_rule_name="identity", **options)
    yield base("Llama", llama, "tokenizer.model")
    for name in ["Bert", "DistilBert", "ConvBert"]:
        yield base(name, packages / "bert", "vocab.txt")
    mecab = f"-r {os.devnull} -d {FILES}/japanese/mecab -u {FILES}/japanese/user.dic"
    analyzer = {"word_tokenizer_type": "mecab", "mecab_kwargs": {"mecab_dic": None, "mecab_option": mecab}}
    yield base("BertJapanese", FILES / "japanese", "vocab.txt", **analyzer)

    bpe = tokenizers.ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "<|endoftext|>"]
    bpe.train([str(CORPUS)], vocab_size=500, special_tokens=special, show_progress=False)
    (files := root / "bytes").mkdir()
    bpe.save_model(str(files))
    bpe.save(str(files / "tokenizer.json"))
    for name in ["GPT2", "Roberta", "Bart", "Qwen2"]:
        yield base(name, files, "vocab.json merges.txt")
    for name in ["PreTrained", "GPTNeoX", "Bloom", "Cohere"]:
        yield base(name, files, "tokenizer.json")
    transformers.AutoTokenizer.from_pretrained(root / "Llama").save_pretrained(llama)
    yield base("Gemma", llama, "tokenizer.json")


def trained(folder: Path, name: str, **options: Any) -> Path:
    model, options = io.BytesIO(), {"vocab_size": 300, "minloglevel": 2} | options
    sentencepiece.SentencePieceTrainer.train(input=CORPUS, model_writer=model, **options)
    folder.mkdir()
    (folder / name).write_bytes(model.getvalue())
    return folder


@dataclass
class Variant:
    """A way to save a folder."""

    use_fast: bool
    arguments: Row
    edits: Row
    add: Callable[[Any], object] | None = None

    def save(self, base: Path, folder: Path) -> None:
        arguments = json.loads(json.dumps(self.arguments))
        tokenizer = transformers.AutoTokenizer.from_pretrained(base, use_fast=self.use_fast, **arguments)
        if self.add:
            self.add(tokenizer)
        tokenizer.save_pretrained(folder)
        config = folder / "tokenizer_config.json"
        config.write_text(json.dumps(json.loads(config.read_bytes()) | self.edits))

    def __str__(self) -> str:
        change = f"addition {ADDITIONS.index(self.add)}" if self.add else self.arguments or f"edited {self.edits}"
        return f"saved {'fast' if self.use_fast else 'slow'}, {change}"


def variants(name: str) -> Iterator[Variant]:
    for use_fast in [True] if IS_VERSION_5 or name in ONLY_PYTHON else [True, False]:
        yield from (Variant(use_fast, arguments, {}) for arguments in ARGUMENTS)
        yield from (Variant(use_fast, {}, edits) for edits in ARGUMENTS[1:])
        yield from (Variant(use_fast, {}, {}, add) for add in ADDITIONS)


def means_fast(name: str, folder: Path, default: Any) -> bool:
    """Which tokenizer a `path` without `use_fast` stands for, by the rule in the manual."""
    has_ordinary = any(not token.special for token in default.added_tokens_decoder.values())
    if name not in HAS_PYTHON or IS_VERSION_5:
        return True
    if "Bert" in name:
        arguments = default.init_kwargs
        added = [token.content for token in default.added_tokens_decoder.values()]
        is_lost = any(token not in default.all_special_tokens and token != token.lower() for token in added)
        is_fine_tuned = has_ordinary or (is_lost and arguments.get("do_lower_case", True))
        return is_fine_tuned and not arguments.get("never_split") and arguments.get("do_basic_tokenize", True)
    return (folder / "tokenizer.json").exists() and (has_ordinary or name == "Llama")


def answers(tokenizer: Any) -> list[list[list[int]] | None]:
    def ids(request: Row) -> list[list[int]] | None:
        if "padding" in request and tokenizer.pad_token is None:
            return None
        return list(tokenizer(TEXTS, truncation="max_length" in request, **request)["input_ids"])

    return [*map(ids, REQUESTS), [tokenizer(TEXTS[0], TEXTS[2])["input_ids"]]]


def difference(url: str, model: str, wanted: list[list[list[int]] | None]) -> str | None:
    common = {"model": model, "fields": ["ids"], "parse_special_tokens": True}
    bodies = [{"texts": TEXTS, **request} for request in REQUESTS] + [{"texts": [{"text": TEXTS[0], "pair": TEXTS[2]}]}]
    for body, rows in zip(bodies, wanted, strict=True):
        for text, want, got in (
            zip(body["texts"], rows, batch(url, "encode", common | body), strict=True) if rows else ()
        ):
            if got.get("ids") != want:
                return f"{text!r} {body | {'texts': '…'}}: want {want}, got {got.get('ids', got)}"
    return None


def check(name: str, base: Path, config: Path, binary: str) -> Counter[str]:
    counts, models = Counter[str](), {}
    (config / "models").mkdir(parents=True)
    for index, variant in enumerate(variants(name)):
        folder = config / str(index)
        try:
            variant.save(base, folder)
            default = transformers.AutoTokenizer.from_pretrained(folder)
            wanted = {"true": answers(default)}
            if name in HAS_PYTHON and not IS_VERSION_5:
                wanted["false"] = answers(transformers.AutoTokenizer.from_pretrained(folder, use_fast=False))
        except Exception:
            counts["rejected by Transformers"] += 1
            continue
        wanted["unset"] = wanted["true" if means_fast(name, folder, default) else "false"]
        for use_fast, ids in wanted.items():
            keys = [f"path = '{folder}'", "optional = true"] + [f"use_fast = {use_fast}"] * (use_fast != "unset")
            keys += ["normalize_punctuation = false"] * (name == "Nllb")
            (config / f"models/{index}-{use_fast}.toml").write_text("\n".join(keys))
            models[f"{index}-{use_fast}"] = (f"{variant}, use_fast {use_fast}", ids)
    with serve(binary, config) as url, urllib.request.urlopen(f"{url}/v1/models") as response:
        for model in json.load(response)["models"]:
            label, ids = models[model["name"]]
            outcome = "refused" if model["state"] == "failed" else "equal"
            if problem := model.get("error") or difference(url, model["name"], ids):
                outcome = "different" if outcome == "equal" else outcome
                logging.log(logging.ERROR if outcome == "different" else logging.INFO, f"  {name}, {label}: {problem}")
            counts[outcome] += 1
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("classes", nargs="*", help="such as Bert; all by default")
    parser.add_argument("--bin", default="target/debug/tokend")
    parser.add_argument("--show-refused", action="store_true")
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s", level=logging.INFO if args.show_refused else logging.ERROR)
    transformers.logging.set_verbosity(logging.CRITICAL)
    warnings.simplefilter("ignore")
    total, all_agree = Counter[str](), True
    with tempfile.TemporaryDirectory() as temporary:
        for name, base in bases(Path(temporary)):
            if name in args.classes or not args.classes:
                counts = check(name, base, Path(temporary) / f"config-{name}", args.bin)
                # Refusing everything must not pass.
                agrees = not counts["different"] and counts["equal"] > 2 * counts["refused"]
                print("ok  " if agrees else "FAIL", name, dict(counts), flush=True)
                total, all_agree = total + counts, all_agree and agrees
    print(f"Transformers {transformers.__version__}: {dict(total)}")
    sys.exit(0 if all_agree else 1)


if __name__ == "__main__":
    main()
