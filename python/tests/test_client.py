"""What only a client does: keys, replicas, retries, parts of a batch, and the pinned fingerprint."""

import json
import pickle
import threading
import time

import pytest
import recorded
from servers import DATA, post, proxy, refusing, serve

import tokend

MODEL = "spm-unigram"
TEXTS, IDS = recorded.plain(MODEL)
KEY = "a-key-for-the-tests"


@pytest.fixture
def config(tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "files").symlink_to(DATA / "files")
    write_model(tmp_path, MODEL)
    return tmp_path


def write_model(config, like, more=""):
    (config / "models/mine.toml").write_text((DATA / f"models/{like}.toml").read_text() + more)


def ids_of(tok, texts):
    return [encoding.ids for encoding in tok.encode_batch(texts)]


def test_a_key_is_given_or_read_from_the_environment_and_then_not_pickled(config, monkeypatch):
    with serve(config, TOKEND_API_KEYS=KEY) as server:
        with pytest.raises(tokend.UnauthorizedError):
            tokend.Client(server.url)["mine"]
        assert ids_of(tokend.Client(server.url, key=KEY)["mine"], TEXTS) == IDS
        monkeypatch.setenv("TOKEND_API_KEY", KEY)
        client = tokend.Client(server.url)
        assert list(client) == ["mine"]
        pickled = pickle.dumps((client, client["mine"]))
        assert KEY.encode() not in pickled
        assert ids_of(pickle.loads(pickled)[1], TEXTS) == IDS


def test_a_connection_is_kept(url):
    ports = set()
    with proxy(url, lambda _, port: ports.add(port)) as front:
        tok = tokend.Client(front)[MODEL]
        assert [tok.encode(text).ids for text in TEXTS[:5]] == IDS[:5]
    assert len(ports) == 1


def test_the_parts_of_a_large_batch_are_under_way_together(url):
    texts, ids = recorded.plain(MODEL, 600_000)
    both_here, arrivals = threading.Barrier(2, timeout=60), iter(range(10**6))

    def meet(body, _):
        if next(arrivals) < 2:
            both_here.wait()

    with proxy(url, meet) as front:
        assert ids_of(tokend.Client(front, retry_seconds=0)[MODEL], texts) == ids
    assert next(arrivals) > 1


def test_a_batch_over_the_servers_limits_is_halved_and_sampled_as_a_whole(config, url):
    texts, sample = ["The river runs past the old mill."] * 50, {"seed": 7}
    whole = post(url, "batch/encode", model=MODEL, texts=texts, sample=sample)["results"]
    with serve(config, "--max-batch-items", "7", "--max-body-bytes", "4096") as server:
        tok = tokend.Client(server.url)["mine"]
        assert [encoding.to_dict() for encoding in tok.encode_batch(texts, sample=sample)] == whole
        with pytest.raises(tokend.InvalidInputError) as raised:
            tok.encode_batch([*texts, "a" * 5000])
    assert (raised.value.code, raised.value.index) == ("body_too_large", 50)


def test_padding_that_is_the_models_default_spans_the_whole_batch(config):
    write_model(config, "bert-cased", '[defaults]\npadding = "longest"\n')
    with serve(config) as server:
        encodings = tokend.Client(server.url)["mine"].encode_batch(["The river " * 3] * 9000 + ["The " * 20])
    assert {len(encoding) for encoding in encodings} == {22}


def test_a_busy_server_is_asked_again_no_sooner_than_it_said(url):
    times, busy = [], (503, {"retry-after": "1"}, b'{"error": {"code": "busy", "message": "later"}}')

    def refuse_once(*_):
        times.append(time.monotonic())
        return busy if len(times) == 1 else None

    with proxy(url, refuse_once) as front:
        assert tokend.Client(front)[MODEL].encode(TEXTS[0]).ids == IDS[0]
    assert times[1] - times[0] >= 1
    with proxy(url, lambda *_: busy) as front, pytest.raises(tokend.UnavailableError, match="later") as raised:
        tokend.Client(front, retry_seconds=0.1)[MODEL].encode("a")
    assert raised.value.code == "busy"


def test_replicas_share_the_work_and_one_that_is_down_is_passed_over(url):
    seen = set()
    with proxy(url, lambda *_: seen.add(1)) as one, proxy(url, lambda *_: seen.add(2)) as two, refusing() as down:
        tok = tokend.Client([one, down, two], retry_seconds=0)[MODEL]
        assert [tok.encode(text).ids for text in TEXTS[:6]] == IDS[:6]
    assert seen == {1, 2}


def test_a_replica_that_hangs_is_left_for_another(url):
    released, hung = threading.Event(), []

    def hang(body, _):
        hung.append(body)
        released.wait(60)

    with proxy(url, hang) as hanging:
        tok = tokend.Client([hanging, url], timeout=2, retry_seconds=0)[MODEL]
        assert [tok.encode(text).ids for text in TEXTS[:2]] == IDS[:2]
        released.set()
    assert len(hung) == 1


def test_a_large_batch_gives_up_with_its_first_part(url):
    texts, requests = ["a" * 100_000] * 200, []
    with proxy(url, lambda body, _: requests.append(body) or (502, {}, b"<html>")) as front:
        tok = tokend.Client(front, connections=1, retry_seconds=0)[MODEL]
        with pytest.raises(tokend.UnavailableError, match="502"):
            tok.encode_flat(texts)
    assert len(requests) == 1


def test_a_server_that_is_down_is_named_without_its_password():
    with refusing() as down, pytest.raises(tokend.UnavailableError, match="retry_seconds=0.1") as raised:
        tokend.Client(down.replace("//", "//user:secret@"), retry_seconds=0.1)[MODEL]
    assert raised.value.code == "unreachable"
    assert down.removeprefix("http://") in str(raised.value) and "secret" not in str(raised.value)


@pytest.mark.parametrize("body", [b"<html>", b'{"results":[]}', b'{"results":[{"ids":[1],"count":9}]}'])
def test_an_answer_that_is_not_tokends_is_an_error(url, body):
    with proxy(url, lambda *_: (200, {}, body)) as front, pytest.raises(tokend.Error) as raised:
        tokend.Client(front)[MODEL].encode("a")
    assert raised.value.code == "bad_answer"


def test_an_answer_that_a_proxy_has_reformatted_is_read_alike(url):
    with proxy(
        url, lambda body, _: (200, {}, json.dumps(post(url, "batch/encode", **body), indent=1).encode())
    ) as front:
        encodings = tokend.Client(front)[MODEL].encode_batch(TEXTS, fields=["ids"])
    assert encodings == tokend.Client(url)[MODEL].encode_batch(TEXTS, fields=["ids"])
    assert [encoding.ids for encoding in encodings] == IDS


def test_a_lazy_model_is_found_by_an_alias_on_any_replica(config):
    write_model(config, MODEL, 'load = "lazy"\naliases = ["owner/my model"]\n')
    with serve(config) as one, serve(config) as two:
        assert ids_of(tokend.Client([one.url, two.url])["owner/my model"], TEXTS) == IDS


def test_a_tokenizer_never_gives_the_tokens_of_a_model_that_replaced_its_own(config):
    with serve(config, TOKEND_ADMIN_KEY=KEY) as server:
        client = tokend.Client(server.url)
        tok = client["mine"]
        write_model(config, "spm-bpe")
        post(server.url, "admin/reload", key=KEY)
        for call in (lambda: tok.encode("a"), lambda: tok.decode([5]), tok.get_vocab):
            with pytest.raises(tokend.FingerprintMismatchError):
                call()
        texts, ids = recorded.plain("spm-bpe")
        assert ids_of(client["mine"], texts) == ids


@pytest.mark.parametrize(
    "arguments", [{"url": []}, {"connections": 0}, {"retry_seconds": -1}, {"timeout": float("nan")}]
)
def test_settings_that_cannot_work_are_refused(url, arguments):
    with pytest.raises(ValueError):
        tokend.Client(**{"url": url} | arguments)


def test_a_server_that_predates_the_package_is_named_as_the_cause():
    description = {"name": "t5", "kind": "sentencepiece", "state": "ready", "fingerprint": "0" * 32}
    old = proxy("", lambda *_: None, get=(200, {}, json.dumps(description).encode()))
    with old as url, pytest.raises(tokend.Error, match="upgrade the server"):
        tokend.Client(url)["t5"]
