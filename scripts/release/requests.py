"""The documented requests whose answers `record.py` records."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

TEXT = "The river's mill, Dr. Öz (2,000 m) ran… 日本の川 ☃"
FIELDS = ["tokens", "offsets", "word_ids"]
MASKS = ["ids", "type_ids", "attention_mask", "special_tokens_mask"]
CLASSES = ["url", "email", "template", "tag", "emoji"]
LANGUAGES = {"nllb": "fra_Latn", "m2m100": "fr", "mbart": "fr_XX"}


@dataclass
class Exchange:
    name: str
    path: str
    body: Any = None
    """JSON, or a string that is sent as it is. Without one, the request is a GET."""
    headers: dict[str, str] = field(default_factory=dict)
    keyed: bool = False
    """Whether it goes to the server that has keys."""


Record = Callable[[Exchange], Any]
Post = Callable[..., Any]


def exchanges(record: Record, models: list[str], fingerprints: dict[str, str]) -> None:
    def post(name: str, route: str, model: str, **body: Any) -> Any:
        return record(Exchange(name, f"/v1/{route}", {"model": model, **body}))

    for model in models:
        round_trip(post, model)
    options(post, fingerprints)
    languages(post)
    changed_defaults(post)
    documents(post)
    errors(post, record)
    other_routes(record)


def round_trip(post: Post, model: str) -> None:
    named = next(({"lang": code} for name, code in LANGUAGES.items() if name in model), {})
    named |= {"target_lang": "fra"} if model in ("pkg-marian", "pkg-marian-yml", "pkg-ct2-marian") else {}
    text = TEXT.replace("…", ".").replace("(", "").replace(")", "") if "nllb" in model else TEXT
    default = post(f"{model}: encode", "encode", model, text=text, **named)
    post(f"{model}: places", "batch/encode", model, texts=["", "So, é川"], fields=FIELDS, **named)
    key = "ids" if "ids" in default else "tokens"
    post(f"{model}: decode", "decode", model, **{key: default[key]})


def options(post: Post, fingerprints: dict[str, str]) -> None:
    bert, pair = "bert-cased", {"text": "the river ran so", "pair": "a mill é"}
    for unit in ("char", "byte", "utf16"):
        post(f"offsets in {unit}", "encode", bert, text="😀 é the", fields=["offsets"], offset_unit=unit)
    post("counting", "encode", bert, text=TEXT, fields=[])
    post("null options", "encode", bert, text="the", fields=None, max_length=None, pair=None, lang=None)
    post("a pair", "encode", bert, **pair, fields=FIELDS + MASKS)
    post("an empty pair", "encode", bert, text="", pair="", fields=MASKS)
    post("no special tokens", "encode", bert, **pair, add_special_tokens=False)
    for parse in (False, True):
        post(f"parse_special_tokens {parse}", "encode", bert, text="a [SEP] so", parse_special_tokens=parse)
    post("truncation", "encode", bert, **pair, max_length=8)
    post("padding to max_length", "encode", bert, text="the", max_length=6, padding="max_length", fields=MASKS)
    post("padding to the longest", "batch/encode", bert, texts=["a", pair], padding="longest", fields=MASKS)
    post("a bad item", "batch/encode", bert, texts=["a", 7, {"txt": "a"}, pair])
    post("an empty batch", "batch/encode", bert, texts=[])
    for state in ("miss", "hit"):
        post(f"a cache {state}", "encode", bert, text="the cached river")
    for model in (bert, "moses", "spm-unigram", "pkg-t5", "pkg-argos-bpe"):
        post(f"{model}: pinned", "encode", model, text="the", fingerprint=fingerprints[model])
    for model in ("dropped", "from-hub", "from-hub-package", "with-vocab", "with-dictionary"):
        post(f"{model}: stored", "encode", model, text="the river 東京の川")
    samples: list[tuple[str, dict[str, float]]] = [
        ("spm-unigram", {"alpha": 0.2}),
        ("spm-unigram", {"nbest_size": 4, "first_index": 9}),
        ("spm-bpe", {"dropout": 0.3}),
        ("bpe-v02", {"dropout": 0.3}),
    ]
    for model, sample in samples:
        post(
            f"{model}: sample {' '.join(sample)}", "batch/encode", model, texts=[TEXT] * 2, sample=sample | {"seed": 1}
        )
    mentions = {"text": "日本の川", "entity_spans": [[0, 2]], "fields": ["ids", "entities"]}
    post("entities", "encode", "luke-base", **mentions, entities=["日本"])
    post("padded entities", "encode", "luke-base", **mentions, max_length=8, padding="max_length")
    post("an entity task", "encode", "luke-entity", **mentions)
    for skip in (False, True):
        post(f"skip_special_tokens {skip}", "decode", bert, tokens=["[CLS]", "[UNK]", "a"], skip_special_tokens=skip)
    post("a token outside the vocabulary", "decode", "spm-unigram", tokens=["▁the", "▁zzqx"])
    post("decoding ids in a batch", "batch/decode", "spm-unigram", ids=[[10, 11], [], [99999]])
    post("decoding tokens in a batch", "batch/decode", "moses", tokens=[["a", ",", "&quot;", "b", "&quot;"], 7])


def languages(post: Post) -> None:
    for lang in ("en", "de", "fr", "zh", "xx"):
        post(f"moses in {lang}", "encode", "moses", text="M. Roy l'a dit bzw. it's 日本", lang=lang)
    for key in ("lang", "target_lang"):
        post(f"moses decodes by {key}", "decode", "moses", tokens=["l&apos;", "eau", "?"], **{key: "fr"})
    post("icu in POSIX", "encode", "icu-words", text="a.b", lang="en_US_POSIX")
    post("opennmt in Turkish", "encode", "onmt-case-markup", text="IŞIK", lang="tr")
    for model, lang, target_lang in [
        ("pkg-nllb", "deu_Latn", "zho_Hant"),
        ("pkg-m2m100", "de", "__zh__"),
        ("pkg-mbart", "de_DE", "zh_CN"),
        ("pkg-mbart50", "fr_XX", "pt_XX"),
    ]:
        for side in ("source", "target"):
            post(f"{model}: {side}", "encode", model, text="the", lang=lang, target_lang=target_lang, side=side)
        post(f"{model}: target by lang", "encode", model, text="the", lang=lang, side="target")
        post(f"{model}: counting", "encode", model, text="the", fields=[])
    post("the package's languages", "encode", "pkg-mbart50", text="the")
    post("the config's language", "encode", "pkg-nllb-overridden", text="“the” 2\u00a0500")
    post("a tag in the text", "encode", "pkg-marian", text=">>deu<< the", fields=FIELDS)
    post("marian's target side", "encode", "pkg-marian-separate", text="the river", side="target")
    post("marian counts", "encode", "pkg-marian", text="the", fields=[])


def changed_defaults(post: Post) -> None:
    post("nllb without a language", "encode", "pkg-nllb", text="the")
    post("marian without a tag", "encode", "pkg-marian", text="the")
    post("a code of another form", "encode", "pkg-nllb", text="the", lang="de")
    post("moses in fr-FR", "encode", "moses", text="l'eau", lang="fr-FR")
    post("moses on the target side", "encode", "pkg-argos-bpe", text="l'eau", side="target")
    post("moses decodes the source side", "decode", "pkg-argos-bpe", tokens=["so", "?"], side="source")
    post("text between angle brackets", "encode", "pkg-marian-separate", text=">> so, x << 2")
    post("opennmt at a line end", "encode", "onmt-conservative", text="the\nriver\0ran")
    post("moses decodes a curly apostrophe", "decode", "moses", tokens=["it", "’", "s"])
    post("nllb with curly quotes", "encode", "pkg-nllb", text="“the”", lang="eng_Latn")


def documents(post: Post) -> None:
    """Each document is translated into itself, which needs its layout."""
    spans = "See https://a.example/b or a@b.example, {name} <b>so</b> 😀."
    cases: list[tuple[str, str, dict[str, Any]]] = [
        ("lines", "spm-unigram", {"text": "\ufeff The river ran. So it is!\r\n\n\tA mill\n"}),
        ("sentences", "spm-unigram", {"sentences": ["The river. So", " ", " a mill "], "fields": FIELDS}),
        ("classes", "spm-bpe-bytes", {"text": spans, "protect": CLASSES, "fields": FIELDS}),
        ("terms", "spm-bpe-bytes", {"text": "The Mill of XYZ101 mills.", "terms": ["Mill", "mill"], "protect": []}),
        ("wrapping", "spm-unigram", {"text": "the river ran to the mill " * 3, "max_length": 12, "prefix": "so: "}),
        ("german", "moses", {"text": "Obst bzw. Gemüse. Ja.", "lang": "de"}),
        ("japanese", "icu-words", {"text": "日本の川。東京。", "target_lang": "en", "offset_unit": "utf16"}),
        ("into chinese", "moses", {"text": "One. Two.", "target_lang": "zh"}),
        ("tags", "pkg-marian", {"text": ">>fra<< The river. So.\n>>deu<< The mill."}),
        ("padding", "bert-cased", {"text": "The river ran. So.", "padding": "longest"}),
    ]
    for name, model, body in cases:
        answer = post(f"document {name}: encode", "documents/encode", model, **body)
        tokens = [[token for token in each["tokens"] if not token.startswith(">>")] for each in answer["segments"]]
        post(f"document {name}: decode", "documents/decode", model, layout=answer["layout"], tokens=tokens)
    layout = post("document with a span: encode", "documents/encode", "moses", text="Hi {a} x", protect=["template"])
    for name, words in [("dropped", ["Hi", "x"]), ("repeated", ["XYZ101", "xyz101"]), ("moved", ["XYZ101s", "Hi"])]:
        post(f"document with a {name} span", "documents/decode", "moses", layout=layout["layout"], tokens=[words])
    post("document without protect", "documents/encode", "moses", text="Hi {name}")
    post("wrong_segment_count", "documents/decode", "moses", layout=layout["layout"], tokens=[])


def errors(post: Post, record: Record) -> None:
    """`internal` cannot be provoked. `busy`, `loading` and `stopping` need timing, and have tests of their own."""
    bert, ids = "bert-cased", {"fields": ["ids"]}
    record(Exchange("invalid_json", "/v1/encode", "{"))
    record(Exchange("unknown_route", "/v1/tokenize", {}))
    record(Exchange("wrong_method", "/v1/encode"))
    record(Exchange("admin_off", "/v1/admin/reload", ""))
    record(Exchange("unauthorized", "/v1/models", keyed=True))
    record(Exchange("unknown_encoding", "/v1/encode", {"model": bert}, {"content-encoding": "br"}))
    post("invalid_request", "encode", bert, text="a", offset_unit="bytes")
    post("an unknown key", "encode", bert, text="a", lower=True)
    post("both ids and tokens", "decode", bert, ids=[1], tokens=["a"])
    post("unknown_model", "encode", "nothing", text="a")
    post("model_failed", "encode", "broken", text="a")
    post("fingerprint_mismatch", "encode", bert, text="a", fingerprint="0" * 32)
    post("body_too_large", "encode", bert, text="a" * 2100)
    post("text_too_large", "encode", bert, text="a" * 300)
    post("entities_too_large", "encode", "luke-base", text="a", entity_spans=[[0, 1]] * 60)
    post("batch_too_large", "batch/encode", bert, texts=["a"] * 9)
    post("answer_too_large", "encode", bert, text="a", max_length=10**6, padding="max_length")
    post("id_out_of_range", "decode", bert, ids=[-100])
    post("no_vocabulary", "encode", "moses", text="a", **ids)
    post("no_pad_token", "encode", "moses", text="a", padding="longest")
    post("max_length_too_small", "encode", bert, text="a", max_length=1)
    post("unknown_language", "encode", "pkg-nllb", text="a", lang="xxx_Latn")
    post("an unknown tag", "encode", "pkg-marian", text=">>spa<< a")
    post("conflicting_languages", "encode", "pkg-marian", text=">>deu<< a", target_lang="fra")
    post("no_entities", "encode", bert, text="a", entity_spans=[[0, 1]])
    post("invalid_entities", "encode", "luke-base", text="a", entity_spans=[[1, 0]])
    post("cannot_sample", "encode", bert, text="a", sample={})
    post("pattern_too_slow", "encode", "backtracking", text="a" * 40)
    post("tokenizer_failed", "encode", "jumanpp", text="CRASH")
    post("document_too_large", "documents/encode", bert, text="A.\n" * 17)
    post("no_stand_in", "documents/encode", "few-letters", text="😀", protect=["emoji"])
    post("invalid_layout", "documents/decode", bert, layout={"version": 99}, tokens=[])


def other_routes(record: Record) -> None:
    for path in ("/healthz", "/readyz", "/metrics", "/", "/docs", "/openapi.json"):
        record(Exchange(path, path))
    for model in ("bert-cased", "moses", "pkg-nllb-saved", "pkg-marian", "luke-base", "with-vocab", "broken"):
        record(Exchange(f"{model}: description", f"/v1/models/{model}"))
    record(Exchange("a vocabulary", "/v1/models/few-letters/vocab"))
    body = {"model": "moses", "text": "a"}
    record(Exchange("no-store", "/v1/encode", body, {"cache-control": "no-store"}))
    record(Exchange("a key", "/v1/encode", body, {"authorization": "Bearer user-key"}, keyed=True))
    record(Exchange("reload", "/v1/admin/reload", "", {"authorization": "Bearer admin-key"}, keyed=True))
