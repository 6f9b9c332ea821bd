"""The requests that cost the most memory, or the most time for their size, within the default limits."""

import json
from typing import Any

Request = tuple[str, bytes]

MIB = 1 << 20
FIELDS = ["tokens", "ids", "offsets", "word_ids", "type_ids", "attention_mask", "special_tokens_mask"]
PROSE = "The river runs by the old mill, and on to the sea. "
MODELS = {
    "address": "kind = 'moses'\nprotected_patterns = ['\\b[\\w.+-]+@[\\w-]+\\.[\\w.]+\\b']",
    "exponential": "kind = 'moses'\nprotected_patterns = ['(a|aa)+\\b(?=x)']",
}


def request(route: str, model: str, **body: Any) -> Request:
    return f"/v1/{route}", json.dumps({"model": model, **body}, ensure_ascii=False, separators=(",", ":")).encode()


def layout(segments: list[Any]) -> Any:
    return {"version": 2, "stem": "XYZ", "after": "", "segments": segments}


def costliest() -> dict[str, Request]:
    def text(unit: str, size: int = MIB) -> str:
        return unit * (size // len(unit.encode()))

    def document(content: str, **options: Any) -> Request:
        return request("documents/encode", "t5", text=content, **options)

    span = layout([{"before": "", "protected": [{"stand_in": "XYZ101", "text": "\x01" * 16_000}]}])
    prefixed = {"prefix": "." * 256, "max_length": 259, "fields": FIELDS}
    return {
        "a repeated stand-in": request("documents/decode", "t5", layout=span, tokens=[["XYZ101"] * 16_000]),
        "a long token's id": request("decode", "gpt2", ids=[35496] * 2_790_000),
        "the same in a batch": request("batch/decode", "gpt2", ids=[[35496] * 279] * 10_000),
        "the same in a document": request(
            "documents/decode", "gpt2", layout=layout([{"before": ""}] * 10_000), ids=[[35496] * 250] * 10_000
        ),
        "short ids with offsets": request("decode", "t5", ids=[5] * 1_000_000, fields=["offsets"]),
        "dots behind a prefix": request("documents/encode", "bert-uncased", text="a" + "." * 99_000, **prefixed),
        "padding": request("encode", "t5", text="a", padding="max_length", max_length=134_217_000, fields=["ids"]),
        "a padded batch": request("batch/encode", "t5", texts=["a"] * 6, padding="max_length", max_length=MIB),
        "a token for each byte": request("encode", "bert-uncased", text=text("."), fields=FIELDS),
        "one word": request("encode", "gpt2", text=text("a"), fields=FIELDS),
        "expanding characters": request("encode", "t5", text=text("㌖", MIB // 8), fields=FIELDS),
        "sampling": request("encode", "t5", text=text(PROSE, MIB // 2), sample={"alpha": 0.1}),
        "windows": request("encode", "t5", text=text(PROSE, MIB // 8), max_length=500, stride=498),
        "long texts": request("batch/encode", "t5", texts=[text(PROSE)] * 15, fields=FIELDS),
        "a full batch": request("batch/encode", "t5", texts=[PROSE * 30] * 10_000),
        "tiny items": request("batch/encode", "t5", texts=[0] * 7_000_000),
        "tiny segments": request("documents/decode", "t5", layout=layout([{"before": ""}] * MIB), ids=[]),
        "sentences": document(text("Hi. ", 399_000), fields=FIELDS),
        "placeholders": document(text("a {} ")),
        "a page": document(text(f"<p>{PROSE}A <b>word</b>.</p>"), format="html", markup="alignment"),
        "tags": document(text("a<b>c</b> ", MIB // 2), format="html"),
        "elements": document(text("<a/>"), format="xml"),
        "emphasis": document(text("*a* ", MIB // 2), format="markdown"),
        "numbers": document("{n,plural,other{" + text("a#", MIB // 2) + "}}", format="icu"),
        "messages": request("batch/documents/encode", "t5", documents=["Hi {name}. Bye!"] * 10_000),
    }


def slow_and_small(has_sudachi: bool) -> list[Request]:
    """With an ordinary batch among them."""
    return [
        request("encode", "address", text="a." * 8000),
        request("batch/encode", "exponential", texts=["a" * 20] * 700),
        request("batch/encode", "t5", texts=[PROSE] * 300, sample={"alpha": 0.1, "nbest_size": 512}),
        request("batch/encode", "t5", texts=[PROSE * 2] * 10_000),
        *([request("encode", "sudachi", text="㌖" * 5330)] if has_sudachi else []),
    ]
