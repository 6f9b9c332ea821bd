"""Transformers 4.57's tokenizers, on folders as it, Marian, CTranslate2 and Argos Translate save them."""

import io
import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import sacremoses
import sentencepiece
import transformers
from subword_nmt.apply_bpe import BPE
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB_CODES
from transformers.utils import cached_file

from . import vocab
from .case import CORPUS, FILES, Case, Row, decode_keeping_unknown
from .moses import PLAIN_DECODING

PACKAGES = FILES / "packages"
TEXTS = ["", " ", "The river of my_file, (so) «ran»…", " café ☃☃ 日本語 ", "a </s> <mask> fra_Latn", "x\u0085"]
TEXTS += ["“So”, it’s 2\u00a0500 – ran", ">> so, x << 2"]
ALPHABET = [*"aeOst._«»…(\"' \t\u00a0\u0085☃é日本д", "the", "ing", "river", "</s>", "<unk>", ">>fra<<", "__de__", "  "]
ALPHABET += [*"“”’–,2", ">>", "<<"]
SENTENCEPIECE_FILES = ["source.spm", "sentencepiece.bpe.model", "spiece.model"]
LANGUAGE_CODE = re.compile(r"[a-z]{2,3}([_-][A-Za-z0-9]+)*")


def trained(model_type: str, **options: Any) -> bytes:
    model = io.BytesIO()
    options |= {"model_type": model_type, "normalization_rule_name": "identity", "minloglevel": 2}
    lines = iter(CORPUS.read_text(encoding="utf-8").splitlines())
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=lines, model_writer=model, vocab_size=300, **options)
    return model.getvalue()


def pieces(model: bytes) -> list[str]:
    processor = sentencepiece.SentencePieceProcessor(model_proto=model)
    return [processor.id_to_piece(index) for index in range(3, len(processor))]


def numbered(tokens: Sequence[str]) -> dict[str, int]:
    return {token: index for index, token in enumerate(tokens)}


def write(folder: Path, files: Row) -> Path:
    """Bytes are written as they are, and anything else as JSON."""
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        raw = contents if isinstance(contents, bytes) else json.dumps(contents, ensure_ascii=False).encode() + b"\n"
        (folder / name).write_bytes(raw)
    return folder


def train() -> None:
    shutil.rmtree(PACKAGES, ignore_errors=True)
    unigram, bpe, t5 = trained("unigram"), trained("bpe"), trained("unigram", pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    # Like a real one, it lacks some pieces, and has some that neither SentencePiece file has.
    shared = ["</s>", "<unk>", ">>fra<<", ">>deu<<", "☃☃", *sorted({*pieces(unigram), *pieces(bpe)} - {"ing"}), "<pad>"]
    source, target = (["</s>", "<unk>", "<pad>", *sorted(pieces(model))] for model in (unigram, bpe))
    fairseq = ["<s>", "<pad>", "</s>", "<unk>"]
    yaml = "".join(f"{json.dumps(token, ensure_ascii=False)}: {index}\n" for token, index in numbered(shared).items())
    sides, one_side = {"source.spm": unigram, "target.spm": bpe}, {"sentencepiece.bpe.model": bpe}
    bert_vocab = {"vocab.txt": (FILES / "bert-vocab.txt").read_bytes()}

    def config(name: str, **arguments: Any) -> Row:
        return {"tokenizer_config.json": {"tokenizer_class": f"{name}Tokenizer", **arguments}}

    def converted(tokens: Sequence[str], adds_eos: bool, folder: str = "") -> Row:
        flags = {"add_source_bos": False, "add_source_eos": adds_eos}
        return {f"{folder}config.json": flags, f"{folder}shared_vocabulary.json": tokens}

    separate = {"vocab.json": numbered(source), "target_vocab.json": numbered(target)}
    metadata = {"from_code": "en", "to_code": "fr"}
    folders: dict[str, Row] = {
        "marian": sides | {"vocab.json": numbered(shared), "tokenizer_config.json": {"target_lang": "eng"}},
        "marian-separate": sides | separate | config("Marian", separate_vocabs=True),
        "marian-yml": sides | {"opus.spm32k-spm32k.vocab.yml": yaml.encode()},
        "nllb": one_side | config("Nllb"),
        "m2m100": one_side | {"vocab.json": numbered([*fairseq, *sorted(pieces(bpe))[5:]])} | config("M2M100"),
        "mbart50": one_side | config("MBart50", src_lang="de_DE", tgt_lang="ro_RO"),
        "mbart": one_side | {"config.json": {"model_type": "mbart"}},
        "xlm-roberta": one_side | {"config.json": {"model_type": "xlm-roberta"}, "tokenizer_config.json": {}},
        "t5": {"spiece.model": t5} | config("T5", extra_ids=4),
        "bert": bert_vocab
        | config("Bert", do_lower_case=False, unk_token={"content": "[UNK]", "__type": "AddedToken"}),
        "japanese": bert_vocab | config("BertJapanese", do_lower_case=True, subword_tokenizer_type="character"),
        "ct2-marian": sides | converted(shared[:-1], True),
        "ct2-nllb": one_side | converted([*fairseq, *pieces(bpe), *NLLB_CODES, "<mask>"], False),
        "argos": {"metadata.json": metadata | {"target_prefix": "__fr__"}, "sentencepiece.model": unigram}
        | converted([*source, "__fr__"], True, "model/"),
    }
    for name, files in folders.items():
        write(PACKAGES / name, files)
    more = {"additional_special_tokens": ["fra_Latn", "eng_Latn", "new_Latn"], "legacy_behaviour": True}
    saved = transformers.NllbTokenizer(str(PACKAGES / "nllb/sentencepiece.bpe.model"), **more)
    saved.save_pretrained(PACKAGES / "nllb-saved")
    with zipfile.ZipFile(PACKAGES / "bpe.argosmodel", "w") as archive:
        for name, contents in [("metadata.json", json.dumps(metadata)), ("bpe.model", codes())]:
            archive.writestr(zipfile.ZipInfo(f"en_fr/{name}"), contents, zipfile.ZIP_DEFLATED)


def codes() -> str:
    return (FILES / "bpe-v02.codes").read_text(encoding="utf-8")


def load(class_name: str, folder: str) -> Any:
    return getattr(transformers, f"{class_name}Tokenizer").from_pretrained(PACKAGES / folder)


def nllb() -> Any:
    """With the ids of the published models, which Transformers takes from their tokenizer.json."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(shutil.copytree(PACKAGES / "nllb", f"{temporary}/nllb"))
        first = len(pieces((folder / "sentencepiece.bpe.model").read_bytes())) + 4
        added = {token: first + index for index, token in enumerate([*NLLB_CODES, "<mask>"])}
        return transformers.NllbTokenizer.from_pretrained(write(folder, {"added_tokens.json": added}))


def normalizer(tokenizer: Any, normalize_punctuation: bool | None) -> Callable[[str], str]:
    """Unless a key says otherwise, NLLB gets Moses's rules, less the one for spaces between digits."""
    is_default = normalize_punctuation is None and type(tokenizer).__name__.startswith("Nllb")
    rules = sacremoses.MosesPunctNormalizer("en", norm_numbers=not is_default)
    return rules.normalize if normalize_punctuation or is_default else str


def marian_tags(tokenizer: Any) -> list[str]:
    return [token for token in tokenizer.get_vocab() if token.startswith(">>") and token.endswith("<<")]


def marian_pieces(tokenizer: Any, tags: list[str], text: str, target_lang: str | None) -> list[str] | None:
    """`None` for a tag that is unknown, missing or not `target_lang`'s, which tokend refuses."""
    written, _ = tokenizer.remove_language_code(text)
    wanted = [f">>{target_lang}<<"] if target_lang and tags else []
    if written and written[0] in tags:
        return list(tokenizer._tokenize(text)) if wanted in ([], written) else None
    if tags and written and LANGUAGE_CODE.fullmatch(written[0][2:-2]) or len(tags) > 1 and not wanted:
        return None
    # The library would take anything between such brackets for a tag.
    return [*wanted, *tokenizer.current_spm.encode(text, out_type=str)]


def as_converted(folder: Path, tokens: list[str]) -> Row:
    """What to hand a CTranslate2 model for it to see `tokens`: it adds those that its config.json names."""
    config = json.loads((folder / "config.json").read_bytes())
    if config["add_source_bos"] and tokens[:1] == [config.get("bos_token", "<s>")]:
        tokens = tokens[1:]
    if config["add_source_eos"] and tokens[-1:] == [config.get("eos_token", "</s>")]:
        tokens = tokens[:-1]
    ids = converted_ids(folder)
    return {"ids": [ids.get(token, ids["<unk>"]) for token in tokens], "tokens": tokens}


@cache
def converted_ids(folder: Path) -> dict[str, int]:
    return vocab.lowest_ids(vocab.read(folder / "shared_vocabulary.json"))


def target_prefix(tokenizer: Any, target_lang: str | None) -> Row:
    """The token that Transformers' translation pipeline forces a translation to start with."""
    if not target_lang or not hasattr(tokenizer, "_build_translation_inputs"):
        return {}
    languages = {"src_lang": tokenizer.src_lang, "tgt_lang": target_lang}
    forced = tokenizer._build_translation_inputs("", return_tensors=None, **languages)["forced_bos_token_id"]
    return {"target_prefix": [tokenizer.convert_ids_to_tokens(forced)], "target_prefix_ids": [forced]}


def case(
    name: str, tokenizer: Any, options: Sequence[Row] = (), folder: str = "", needs: Row | None = None, **keys: Any
) -> Case:
    """Each of `options` is recorded with one text, unless it has its own. The other texts come with `needs`."""
    is_marian = isinstance(tokenizer, transformers.MarianTokenizer)
    lang, target_lang = (
        (None, None) if is_marian else (getattr(tokenizer, key, None) for key in ("src_lang", "tgt_lang"))
    )
    prepare = normalizer(tokenizer, keys.get("normalize_punctuation"))
    tags = marian_tags(tokenizer) if is_marian else []
    path = PACKAGES / (folder or name)
    is_converted = (path / "shared_vocabulary.json").exists()
    special = {*tokenizer.all_special_tokens, *getattr(tokenizer, "lang_token_to_id", ())}

    def encode(request: Row) -> Row | None:
        texts = [prepare(request[key]) for key in ("text", "pair") if key in request]
        target = request.get("target_lang", target_lang)
        if lang:
            tokenizer.src_lang, tokenizer.tgt_lang = request.get("lang", keys.get("lang", lang)), target
        is_target = request.get("side") == "target"
        tokenizer._switch_to_target_mode() if is_target else tokenizer._switch_to_input_mode()
        split = tokenizer.tokenize if request.get("parse_special_tokens") else tokenizer._tokenize
        parts = [split(text) for text in texts]
        if is_marian:
            parts[0] = marian_pieces(tokenizer, [] if is_target else tags, texts[0], target)
        if parts[0] is None:
            return None
        # Places stand in for ids, since an unknown piece keeps its spelling.
        places = iter(range(-1, -(10**9), -1))
        cut = {"max_length": request["max_length"], "truncation": True} if "max_length" in request else {}
        framed = tokenizer.prepare_for_model(*([next(places) for _ in part] for part in parts), **cut)["input_ids"]
        spelled = [token for part in parts for token in part]
        tokens = [spelled[~each] if each < 0 else tokenizer.convert_ids_to_tokens(each) for each in framed]
        prefix = {} if is_target else target_prefix(tokenizer, target)
        if is_converted:
            return as_converted(path, tokens) | prefix
        ids = [
            tokenizer._convert_token_to_id(token) if each < 0 and token not in special else number(token)
            for each, token in zip(framed, tokens, strict=True)
        ]
        return {"ids": ids, "tokens": tokens} | prefix

    def number(token: str) -> Any:
        return tokenizer._convert_token_to_id(token) if is_marian else tokenizer.convert_tokens_to_ids(token)

    def decode(tokens: list[str]) -> str:
        kept = [token for token in tokens if token not in special]
        if is_marian:
            return str(tokenizer.convert_tokens_to_string(kept))
        return str(tokenizer.sp_model.decode_pieces(kept))

    needs = needs or {}
    requests = [{"text": text} | needs for text in TEXTS] + [{"text": "the river"} | each for each in options]
    config = {"path": path, **keys}
    return Case(f"pkg-{name}", config, encode, {"tokens": decode}, requests, ALPHABET, needs)


def whole(name: str, tokenizer: Any, **keys: Any) -> Case:
    def encode(request: Row) -> Row:
        return {"ids": tokenizer(request["text"], request.get("pair"))["input_ids"]}

    requests = [{"text": "The River ☃ 日本語"}, {"text": "Café", "pair": "So"}]
    decoders: Row = {"ids": partial(decode_keeping_unknown, tokenizer)}
    return Case(f"pkg-{name}", {"path": PACKAGES / name, **keys}, encode, decoders, requests)


def has_file(path: Path | str, name: str) -> bool:
    if isinstance(path, Path):
        return (path / name).exists()
    repository, _, revision = path.removeprefix("hf://").partition("@")
    found = cached_file(repository, name, revision=revision or None, _raise_exceptions_for_missing_entries=False)
    return found is not None


def own_cases(name: str, path: Path | str, **keys: Any) -> list[Case]:
    """For any folder or repository that Transformers can load. The first is the reference.

    A model with a SentencePiece file was trained with it, and only the Python tokenizer runs that file. Where a
    `tokenizer.json` lies beside it, the second is the fast tokenizer, which `AutoTokenizer` loads by default.
    """
    if not any(has_file(path, file) for file in SENTENCEPIECE_FILES):
        return [own_case(name, path, True, **keys)]
    uses_fast = [False, True] if has_file(path, "tokenizer.json") else [False]
    return [own_case(name, path, use_fast, **keys) for use_fast in uses_fast]


def own_case(
    name: str,
    path: Path | str,
    use_fast: bool,
    lang: str | None = None,
    target_lang: str | None = None,
    normalize_punctuation: bool | None = None,
) -> Case:
    source, _, revision = path.removeprefix("hf://").partition("@") if isinstance(path, str) else (path, "", "")
    keys = {"revision": revision or None, "split_special_tokens": True} | ({"src_lang": lang} if lang else {})
    # Many Marian folders name no class, and no other class has a source.spm.
    is_marian = has_file(path, "source.spm")
    loader = transformers.MarianTokenizer if is_marian else transformers.AutoTokenizer
    tokenizer = loader.from_pretrained(source, use_fast=use_fast, **keys)
    prepare = normalizer(tokenizer, normalize_punctuation)
    tags = marian_tags(tokenizer) if is_marian else []
    prefix = target_prefix(tokenizer, target_lang or getattr(tokenizer, "tgt_lang", None))

    def encode(request: Row) -> Row | None:
        text = prepare(request["text"])
        if not is_marian:
            return {"ids": tokenizer(text, verbose=False)["input_ids"]} | prefix
        if (tokens := marian_pieces(tokenizer, tags, text, target_lang)) is None:
            return None
        return {"ids": tokenizer.build_inputs_with_special_tokens(tokenizer.convert_tokens_to_ids(tokens))}

    if len(tags) > 1 and not target_lang:
        print("note: this model has several targets, so only lines with a `>>tag<<` count; give --target-lang")
    return Case(name, {}, encode, library=type(tokenizer).__name__)


def argos_pieces() -> Case:
    folder = PACKAGES / "argos"
    processor = sentencepiece.SentencePieceProcessor(model_file=str(folder / "sentencepiece.model"))
    ids, prefix = converted_ids(folder / "model"), json.loads((folder / "metadata.json").read_bytes())["target_prefix"]

    def encode(request: Row) -> Row:
        tokens = processor.encode(request["text"], out_type=str)
        answer = {"tokens": tokens, "ids": [ids.get(token, ids["<unk>"]) for token in tokens]}
        return answer | {"target_prefix": [prefix], "target_prefix_ids": [ids[prefix]]}

    def decode(tokens: list[str]) -> str:
        return str(processor.decode_pieces(tokens).replace("▁", " ").removeprefix(prefix).removeprefix(" "))

    requests: list[Row] = [*({"text": text} for text in TEXTS), {"tokens": [prefix, "▁the", "▁my_file"]}]
    return Case("pkg-argos", {"path": folder}, encode, {"tokens": decode}, requests)


def argos_bpe() -> Case:
    with zipfile.ZipFile(PACKAGES / "bpe.argosmodel") as archive:
        metadata = json.loads(archive.read("en_fr/metadata.json"))
        bpe = BPE(io.StringIO(archive.read("en_fr/bpe.model").decode()))
    normalize = sacremoses.MosesPunctNormalizer(metadata["from_code"]).normalize
    words = sacremoses.MosesTokenizer(metadata["from_code"])
    detokenizer = sacremoses.MosesDetokenizer(metadata["to_code"])

    def encode(request: Row) -> Row:
        return {"tokens": bpe.segment_tokens(words.tokenize(normalize(request["text"])))}

    def decode(tokens: list[str]) -> str:
        return str(detokenizer.detokenize(" ".join(tokens).replace("@@ ", "").split(" ")))

    requests = [{"text": text} for text in [*TEXTS, "So: the river?"]]
    config = {"path": PACKAGES / "bpe.argosmodel", **PLAIN_DECODING}
    return Case("pkg-argos-bpe", config, encode, {"tokens": decode}, requests)


def cases() -> Iterator[Case]:
    pairs: list[Row] = [{"pair": "so"}, {"pair": ""}, {"pair": "a a a a a a", "text": "i i i i i", "max_length": 9}]
    target: list[Row] = [{"side": "target", "text": "Singing rivers ☃"}]
    french, english = {"target_lang": "fra"}, {"lang": "eng_Latn"}
    tags: list[Row] = [{"text": ">>deu<< the ☃☃"}, {"text": ">>fra<<"}]
    tags += [french | {"text": text} for text in (">>fra<< so", ">> so")]

    def languages(lang: str, target_lang: str, token: str = "") -> list[Row]:
        both = {"lang": lang, "target_lang": target_lang}
        parsed = {"text": f"a<mask> {token} so</s>", "parse_special_tokens": True}
        return [both, both | {"side": "target"}, *({"lang": lang} | each for each in [{}, parsed, *pairs])]

    tagged = [each | french for each in pairs] + [
        each | {"text": f">>fra<< {each['text']}"} for each in pairs if "max_length" in each
    ]
    yield case("marian", load("Marian", "marian"), [*tags, *target, *tagged], needs=french)
    yield case("marian-separate", load("Marian", "marian-separate"), [*target, *pairs, {"text": ">>fra<< so"}])
    yield case("marian-yml", load("Marian", "marian"), [*tags, *target], needs=french)
    yield case("ct2-marian", load("Marian", "marian"), tags, needs=french)
    yield case("nllb", nllb(), languages("ace_Arab", "zul_Latn", "fra_Latn"), needs=english)
    yield case("ct2-nllb", nllb(), [{"lang": "deu_Latn", "target_lang": "fra_Latn"}], needs=english)
    yield case("nllb-saved", load("Nllb", "nllb-saved"), languages("new_Latn", "fra_Latn", "eng_Latn"), needs=english)
    yield case("nllb-overridden", nllb(), folder="nllb", lang="fra_Latn", normalize_punctuation=True)
    yield case("nllb-unnormalized", nllb(), folder="nllb", needs=english, normalize_punctuation=False)
    yield case("m2m100", load("M2M100", "m2m100"), languages("af", "zu"), needs={"lang": "en"})
    yield case("mbart50", load("MBart50", "mbart50"), languages("ar_AR", "sl_SI", "fr_XX"))
    yield case("mbart", load("MBart", "mbart"), languages("ar_AR", "zh_CN", "fr_XX"), needs={"lang": "en_XX"})
    yield case(
        "xlm-roberta", load("XLMRoberta", "xlm-roberta"), [{"text": "a<mask>", "parse_special_tokens": True}, *pairs]
    )
    sentinels = {"text": "<extra_id_0> a <extra_id_3>", "parse_special_tokens": True}
    yield case("t5", load("T5", "t5"), [sentinels, *pairs])
    yield whole("bert", load("Bert", "bert"))
    yield whole("japanese", load("BertJapanese", "japanese"))
    yield argos_pieces()
    yield argos_bpe()
