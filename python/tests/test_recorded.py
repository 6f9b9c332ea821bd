"""Every test model answers through the package as its reference library did."""

import json
from collections import defaultdict

import pytest
import recorded

ITEM_KEYS = {"text", "pair", "entities", "entities_pair", "entity_spans", "entity_spans_pair"}


def fields_of(answer):
    columns = ("entities" if key.startswith("entity_") else key for key in answer if key != "target_prefix")
    return sorted({"ids" if key == "target_prefix_ids" else key for key in columns})


def read(encoding, keys):
    return {key: getattr(encoding, key) for key in keys}


@pytest.mark.parametrize("model", recorded.MODELS)
def test_a_model_answers_as_its_reference(load, model):
    tok, batches = load(model), defaultdict(list)
    for row in recorded.rows(model):
        request, answer = row["request"], row["answer"]
        if "text" not in request:
            assert tok.decode(**request) == answer["text"]
            continue
        assert read(tok.encode(**request, fields=fields_of(answer)), answer) == answer
        for key, text in row.get("decoded", {}).items():
            assert tok.decode(**{key: answer[key]}) == text
        options = {key: value for key, value in request.items() if key not in ITEM_KEYS}
        item = {key: value for key, value in request.items() if key in ITEM_KEYS}
        batches[json.dumps([options, list(answer)])].append((item["text"] if len(item) == 1 else item, answer))

    assert batches
    for shared, batch in batches.items():
        (options, keys), (items, answers) = json.loads(shared), zip(*batch, strict=True)
        assert tuple(read(it, keys) for it in tok.encode_batch(items, fields=fields_of(keys), **options)) == answers
        if "ids" in keys and not any(key.startswith("entity_") for key in keys):
            ids, starts = tok.encode_flat(items, **options)
            assert ids.tolist() == [number for answer in answers for number in answer["ids"]]
            assert (starts[1:] - starts[:-1]).tolist() == [len(answer["ids"]) for answer in answers]
