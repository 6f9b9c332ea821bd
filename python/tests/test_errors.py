"""Bad input is an exception with the API's code, and the tokenizer goes on working."""

import pickle

import pytest

import tokend

ENDLESS = []
ENDLESS.append(ENDLESS)


@pytest.mark.parametrize(
    ("call", "kind", "code", "index", "words"),
    [
        (lambda tok: tok.encode("a", max_lenght=3), TypeError, "invalid_request", None, "did you mean `max_length`"),
        (lambda tok: tok.encode(), TypeError, "invalid_request", None, "`text`"),
        (lambda tok: tok.encode(7), TypeError, "invalid_request", None, "string"),
        (lambda tok: tok.encode("a", max_length=1), ValueError, "max_length_too_small", None, "special"),
        (lambda tok: tok.encode(messages=[]), ValueError, "no_chat_template", None, "template"),
        (lambda tok: tok.encode_flat(["a"] * 30_000 + [None, 7]), TypeError, "invalid_request", 30_000, "item 30000"),
        (lambda tok: tok.decode([10**6]), ValueError, "id_out_of_range", None, "1000000"),
        (lambda tok: tok.decode_batch([[1]] * 20_000 + [[-100]]), ValueError, "id_out_of_range", 20_000, "-100"),
        (lambda tok: tok.decode([1], tokens=["a"]), TypeError, "invalid_request", None, "exactly one"),
        (lambda tok: tok.encode_documents(["<a/>", "<a>"], format="xml"), ValueError, "invalid_document", 1, "item 1"),
        (lambda tok: tok.decode_document({"version": 99}, []), ValueError, "invalid_layout", None, "layout"),
    ],
)
def test_an_error_has_a_type_a_code_and_the_index_of_its_item(load, call, kind, code, index, words):
    with pytest.raises(tokend.InvalidInputError, match=words) as raised:
        call(load("bert-cased"))
    error = pickle.loads(pickle.dumps(raised.value))
    assert isinstance(error, kind)
    assert (error.code, error.index) == (code, index)
    assert " column " not in str(error)


@pytest.mark.parametrize(
    ("call", "kind"),
    [
        (lambda tok: tok.encode("a\ud800"), UnicodeEncodeError),
        (lambda tok: tok.encode_flat(["a", {"text": "\udfff"}]), UnicodeEncodeError),
        (lambda tok: tok.decode(tokens=["\ud800"]), UnicodeEncodeError),
        (lambda tok: tok.encode_batch("one text"), TypeError),
        (lambda tok: tok.encode(b"bytes"), TypeError),
        (lambda tok: tok.encode("a", lang=object()), TypeError),
        (lambda tok: tok.encode("a", model="another"), TypeError),
        (lambda tok: tok.encode_flat(["a"], max_length=4, stride=1), TypeError),
        (lambda tok: tok.encode("a", sample={"alpha": float("nan")}), ValueError),
        (lambda tok: tok.decode(ENDLESS), ValueError),
        (lambda tok: tok.decode([10**100]), OverflowError),
        (lambda tok: tokend.Encoding({"ids": [1], "count": 2}), ValueError),
    ],
)
def test_a_value_that_no_request_can_hold_is_refused(load, call, kind):
    with pytest.raises(kind):
        call(load("bert-cased"))


def test_a_wrong_model_or_fingerprint_fails_at_once(load):
    with pytest.raises(tokend.ModelError, match="did you mean `bert-cased`"):
        load("bert-casd")
    with pytest.raises(tokend.FingerprintMismatchError) as raised:
        load("bert-cased", fingerprint=load("moses").fingerprint)
    assert raised.value.code == "fingerprint_mismatch"


def test_a_model_without_ids_says_so(load):
    tok = load("moses")
    assert tok and tok.pad_token_id is None
    for call in (lambda: tok.encode_flat(["a"]), lambda: tok("a"), tok.get_vocab):
        with pytest.raises(tokend.InvalidInputError) as raised:
            call()
        assert raised.value.code == "no_vocabulary"


@pytest.mark.skipif(not hasattr(tokend._native.Backend, "_panic"), reason="only a debug build can be made to panic")
@pytest.mark.parametrize("on_another_thread", [False, True])
def test_a_panic_is_an_ordinary_exception(on_another_thread):
    with pytest.raises(tokend.Error) as raised:
        tokend._native.Backend._panic(on_another_thread)
    assert raised.value.code == "internal"
