"""Each method, in this process and through a server. Where no reference has an option, plain HTTP is compared."""

import json
import pickle
import urllib.request
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import recorded
from servers import post

import tokend
from tokend import _options

ALL_FIELDS = ["tokens", "ids", "offsets", "word_ids", "type_ids", "attention_mask", "special_tokens_mask"]
PAGE = "<p>The <b>river</b> runs past {name}. The mill is old.</p>"


def lists(flat):
    ids, starts = flat
    return [ids[start:end].tolist() for start, end in pairwise(starts)]


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("bert-cased", {}),
        ("bert-cased", {"fields": []}),
        ("bert-cased", {"fields": ALL_FIELDS, "padding": "longest", "padding_side": "left", "offset_unit": "utf16"}),
        ("bert-cased", {"fields": ALL_FIELDS, "padding": "max_length", "max_length": 9, "truncation_side": "left"}),
        ("bert-cased", {"fields": ["ids", "unknown"], "max_length": 12, "stride": 1}),
        ("pkg-nllb", {"lang": "eng_Latn", "target_lang": "deu_Latn"}),
        ("spm-unigram", {"sample": {"alpha": 0.2, "seed": 2**63 + 5, "first_index": 3}}),
        ("moses", {"lang": "fr", "fields": ["tokens", "offsets"]}),
    ],
)
def test_a_batch_of_many_parts_is_the_apis_answer(load, url, model, options):
    texts = [f"L'eau 😀 {number} runs past the old mill." for number in range(5000)]
    items = [*texts, {"words": ["The", "river"]}, {"text": "The river " * 4, "pair": "mill"}]
    answers = post(url, "batch/encode", model=model, texts=items, **options)["results"]
    assert [encoding.to_dict() for encoding in load(model).encode_batch(items, **options)] == answers


def test_an_encoding_has_what_was_asked_for_and_says_how_to_get_the_rest(load):
    tok, (text, *_), (ids, *_) = load("bert-cased"), *recorded.plain("bert-cased")
    encoding = tok.encode(text, fields=["ids"])
    assert (len(encoding), encoding.count, encoding.truncated) == (len(ids), len(ids), None)
    assert repr(encoding) == f"Encoding({ {'ids': ids, 'count': len(ids)} })"
    for name in ("tokens", "offsets"):
        with pytest.raises(AttributeError, match=f"no `{name}`; name it in `fields`"):
            getattr(encoding, name)
    cut = tok.encode(text, max_length=len(ids) - 1, stride=0)
    assert (cut.truncated, [rest.ids for rest in cut.overflowing]) == (1, [[ids[0], *ids[-2:]]])
    assert pickle.loads(pickle.dumps(cut)) == cut != encoding


def test_an_empty_batch_succeeds_but_its_options_are_checked(load):
    tok = load("bert-cased")
    assert tok.encode_batch([]) == tok.decode_batch([]) == tok.encode_documents([]) == []
    assert [array.tolist() for array in tok.encode_flat([])] == [[], [0]]
    with pytest.raises(tokend.InvalidRequestError):
        tok.encode_batch([], side="left")


@pytest.mark.parametrize(
    "wrap",
    [
        iter,
        np.array,
        pd.Series,
        pa.array,
        lambda texts: pa.array(texts, pa.large_string()),
        lambda texts: pa.array(texts, pa.string_view()),
        lambda texts: pa.array(texts).dictionary_encode(),
        lambda texts: pa.array(["left out", *texts, "too"])[1:-1],
        lambda texts: pa.chunked_array([texts[:3], [], texts[3:]], pa.string()),
        lambda texts: pa.array([{"text": text} for text in texts]),
    ],
)
def test_texts_may_come_in_any_container(load, wrap):
    # NumPy drops the NUL characters at a string's end.
    kept = [row for row in zip(*recorded.plain("spm-unigram", 80_000), strict=True) if not row[0].endswith("\0")]
    texts, ids = map(list, zip(*kept, strict=True))
    flat = load("spm-unigram").encode_flat(wrap(texts))
    assert lists(flat) == ids
    assert [array.dtype for array in flat] == [np.int32, np.int64]


def test_an_arrow_array_may_be_empty_but_holds_no_null_and_only_utf8(load):
    tok = load("spm-unigram")
    assert lists(tok.encode_flat(pa.array(["", ""]))) == [[], []]
    assert lists(tok.encode_flat(pa.array([], pa.string()))) == []
    with pytest.raises(tokend.InvalidRequestError, match="item 1"):
        tok.encode_flat(pa.array(["a", None]))
    with pytest.raises(ValueError, match="item 1 is not UTF-8"):
        tok.encode_flat(pa.array([b"a", b"\xff"]).view(pa.string()))


def test_decoding_takes_arrays_and_gives_offsets(load, url):
    tok, row = load("bert-cased"), recorded.rows("bert-cased")[0]
    ids, text = row["answer"]["ids"], row["decoded"]["ids"]
    assert tok.decode(np.array(ids)) == tok.decode(list(np.array(ids, np.uint16))) == text
    assert tok.decode_batch(np.array([[*ids, -100]] * 3000), ignore_ids=[-100]) == [text] * 3000
    decoded = tok.decode(ids, fields=["offsets"])
    assert {"text": decoded, "offsets": decoded.offsets} == post(
        url, "decode", model="bert-cased", ids=ids, fields=["offsets"]
    )


@pytest.mark.parametrize("key", ["ids", "tokens"])
def test_the_parts_of_a_stream_are_the_whole_text(load, key):
    tok, rows = load("spm-unigram-bytes"), recorded.rows("spm-unigram-bytes")
    rows = [row for row in rows if key in row.get("decoded", {}) and not row["decoded"][key].isascii()][:10]
    for row in rows:
        parts = list(tok.decode_stream(iter(row["answer"][key])))
        assert "".join(parts) == row["decoded"][key]
    assert len(parts) > 1
    assert list(tok.decode_stream([])) == []


def test_a_document_comes_back_whole_and_in_part(load, url):
    tok = load("spm-unigram-bytes")
    document = tok.encode_document(PAGE, format="html", with_texts=True)
    answer = post(url, "documents/encode", model="spm-unigram-bytes", text=PAGE, format="html", with_texts=True)
    assert [segment.to_dict() for segment in document.segments] == answer["segments"]
    assert (document.layout, document.texts) == (answer["layout"], answer["texts"])
    assert [PAGE[slice(*segment.span)] for segment in document.segments][1] == "The mill is old."

    tokens, ids = [it.tokens for it in document.segments], [it.ids for it in document.segments]
    whole = tok.decode_document(json.loads(json.dumps(document.layout)), tokens=tokens)
    assert (whole.text, whole.lost, whole.empty, whole.unknown) == (PAGE, [], [], [])
    assert (
        tok.decode_document(document.layout, ids) == tok.decode_document(document.layout, texts=document.texts) == whole
    )
    begun = tok.decode_document(document.layout, [ids[0], ids[1][:2]], partial=True).text
    assert PAGE.startswith(begun) and "{name}." in begun and "old" not in begun


def test_attention_from_numpy_places_a_tag(load):
    tok = load("spm-unigram-bytes")
    document = tok.encode_document(PAGE, format="html", markup="alignment")
    ids = [segment.ids for segment in document.segments]
    assert tok.decode_document(document.layout, ids, attention=[np.eye(len(row)) for row in ids]).text == PAGE


def test_many_documents_keep_their_order(load):
    tok, pages = load("spm-unigram-bytes"), [PAGE.replace("old", str(number)) for number in range(1200)]
    documents = tok.encode_documents(pages, format="html")
    translated = [{"layout": it.layout, "ids": [segment.ids for segment in it.segments]} for it in documents]
    assert [it.text for it in tok.decode_documents(translated)] == pages


def test_the_types_name_every_option_of_the_api(url):
    with urllib.request.urlopen(f"{url}/openapi.json") as response:
        api = json.load(response)

    def keys(route):
        schema = api["paths"][f"/v1/{route}"]["post"]["requestBody"]["content"]["application/json"]["schema"]
        schema = api["components"]["schemas"][schema["$ref"].split("/")[-1]] if "$ref" in schema else schema
        return schema["properties"].keys() - {"model", "fingerprint"}

    assert keys("encode") == _options.EncodeItemOptions.__optional_keys__ | {"text", "pair"}
    assert keys("batch/encode") == _options.EncodeOptions.__optional_keys__ | {"texts"}
    assert keys("decode") == _options.DecodeOptions.__optional_keys__ | {"ids", "tokens"}
    assert keys("batch/documents/encode") == _options.DocumentOptions.__optional_keys__ | {"documents"}
    assert keys("batch/documents/decode") == _options.DocumentDecodeOptions.__optional_keys__ | {"documents", "partial"}
