"""Threads, forks, pickles and signals."""

import json
import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import datasets
import pytest
import recorded
from servers import COMMAND, DATA, proxy, serve

import tokend

MODEL = "spm-unigram"
# Enough for the threads to start, and for a client to send several parts.
TEXTS, IDS = recorded.plain(MODEL, 300_000)
PATIENCE = 120


def ids_of(tok, texts):
    return [encoding.ids for encoding in tok.encode_batch(texts)]


def run_python(code, *arguments, **keywords):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=PATIENCE, **keywords).stdout


def test_threads_share_a_tokenizer(load):
    tok = load(MODEL)
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(lambda start: ids_of(tok, TEXTS[start:]), range(16))) == [IDS[n:] for n in range(16)]


@pytest.mark.parametrize("threads", [None, 3])
def test_a_large_batch_starts_a_thread_for_each_core_or_as_many_as_asked(threads):
    code = f"""
import os, tokend
tok = tokend.Tokenizer("moses", threads={threads})
tok.encode("A short text starts none.")
before = set(os.listdir("/proc/self/task"))
tok.encode_batch(["The river runs."] * 10_000)
print(len(set(os.listdir("/proc/self/task")) - before))
"""
    assert int(run_python(code)) == (threads or len(os.sched_getaffinity(0)))


def test_children_and_their_parent_go_on_with_a_tokenizer_that_was_used_before_the_fork(load):
    tok = load(MODEL)
    assert ids_of(tok, TEXTS) == IDS

    def work(start):
        assert all(ids_of(tok, TEXTS[start:]) == IDS[start:] for _ in range(5))
        assert [tok.encode(text).ids for text in TEXTS[start:200]] == IDS[start:200]

    children = [multiprocessing.get_context("fork").Process(target=work, args=(n,), daemon=True) for n in (1, 2, 3)]
    for child in children:
        child.start()
    work(0)
    for child in children:
        child.join(PATIENCE)
    assert [child.exitcode for child in children] == [0, 0, 0]


def test_a_child_starts_its_own_analyzer_and_leaves_its_parents_running(tmp_path):
    files = DATA / "files/japanese"
    keys = f"kind = 'bert-japanese'\nvocab = '{files}/vocab.txt'\ndo_subword_tokenize = false\n"
    (tmp_path / "ja.toml").write_text(f"{keys}word_tokenizer_type = 'jumanpp'\njumanpp.command = '{files}/jumanpp'")
    # The stand-in for Juman++ answers this text with the id of its process.
    analyzer = partial(tokend.Tokenizer(tmp_path / "ja.toml").encode, "PID")
    before = analyzer()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(analyzer).get(PATIENCE) != before
    assert analyzer() == before


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_process_pool_takes_a_tokenizer_and_returns_its_encodings(load, method):
    tok = load(MODEL)
    assert ids_of(tok, TEXTS) == IDS
    with multiprocessing.get_context(method).Pool(2) as pool:
        halves = pool.map_async(tok.encode_batch, [TEXTS[:100], TEXTS[100:]]).get(PATIENCE)
        with pytest.raises(tokend.InvalidInputError):
            pool.apply_async(tok.decode, ([10**6],)).get(PATIENCE)
    assert [encoding.ids for half in halves for encoding in half] == IDS


def test_the_workers_of_a_data_loader_tokenize(load):
    data = pytest.importorskip("torch.utils.data")
    tok = load(MODEL)
    assert ids_of(tok, TEXTS) == IDS
    loader = data.DataLoader(TEXTS, len(TEXTS) // 3, num_workers=2, collate_fn=partial(ids_of, tok), timeout=PATIENCE)
    assert [row for batch in loader for row in batch] == IDS


def test_a_pickle_keeps_the_attributes_and_finds_its_file_from_anywhere_unless_that_changed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DATA / "files/spm-unigram.model", "mine.model")
    tok = tokend.Tokenizer("mine.model")
    tok.pad_token, tok.padding_side = tok.eos_token, "left"
    code = """
import pickle, sys, tokend
tok = pickle.load(sys.stdin.buffer)
try:
    print(tok.encode(sys.argv[1]).ids, tok.pad_token, tok.padding_side)
except tokend.Error as error:
    print(error.code)
"""
    use = partial(run_python, code, TEXTS[0], input=pickle.dumps(tok), cwd="/")
    assert use().decode() == f"{IDS[0]} </s> left\n"
    shutil.copy(DATA / "files/spm-bpe.model", "mine.model")
    assert use() == b"fingerprint_mismatch\n"


def test_a_worker_loads_a_model_once_for_all_its_tasks(tmp_path):
    file = shutil.copy(DATA / "files/spm-unigram.model", tmp_path)
    pickled = pickle.dumps(tokend.Tokenizer(file))
    assert pickle.loads(pickled).encode(TEXTS[0]).ids == IDS[0]
    os.remove(file)
    assert pickle.loads(pickled).encode(TEXTS[0]).ids == IDS[0]


def test_a_copy_shares_the_model_that_is_loaded_already(tmp_path):
    file = shutil.copy(DATA / "files/spm-unigram.model", tmp_path)
    tok = tokend.Tokenizer(file)
    os.remove(file)
    assert pickle.loads(pickle.dumps(tok)).encode(TEXTS[0]).ids == IDS[0]


@pytest.mark.parametrize("make", ["tokend.Tokenizer(model, config=config)", "tokend.Client(url)[model]"])
def test_datasets_maps_in_processes_and_reuses_its_cache_in_another_run(url, tmp_path, make):
    code = f"""
import json, sys, datasets, tokend
folder, model, config, url, use_first = sys.argv[1:]
tok = {make}
if use_first == "True":
    tok.encode_batch(["The river runs."] * 10_000), tok.get_vocab()
mapped = datasets.load_from_disk(folder).map(lambda batch: tok(batch["text"]), batched=True, num_proc=2)
print(json.dumps([list(mapped["input_ids"]), mapped.cache_files]))
"""
    datasets.Dataset.from_dict({"text": TEXTS[:8]}).save_to_disk(tmp_path)

    def run(model, use_first):
        ids, files = json.loads(run_python(code, tmp_path, model, DATA, url, use_first))
        return ids, {file["filename"]: os.stat(file["filename"]).st_mtime_ns for file in files}

    ids, cache = run(MODEL, use_first=True)
    assert (ids, len(cache)) == (IDS[:8], 2)
    assert run(MODEL, use_first=False) == (ids, cache)
    assert run("spm-bpe", use_first=False)[1].keys().isdisjoint(cache)


def test_ctrl_c_ends_a_long_batch_and_other_threads_run_meanwhile():
    # Uninterrupted, the batch takes many times as long as the test waits. The timer needs the GIL to send its signal.
    code = """
import os, signal, sys, threading, tokend
tok = tokend.Tokenizer("spm-unigram", config=sys.argv[1], threads=1)
texts = ["The river runs past the old mill. " * 50] * 100_000
threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    tok.encode_flat(texts, sample={"nbest_size": 512})
except KeyboardInterrupt:
    print(len(tok.encode_batch(["The river."] * 10_000)))
"""
    assert run_python(code, DATA) == b"10000\n"


def test_ctrl_c_ends_the_wait_for_a_server_that_hangs(url):
    released = threading.Event()

    def hang_once(*_):
        if not released.is_set():
            os.kill(os.getpid(), signal.SIGINT)
            released.wait(PATIENCE)

    with proxy(url, hang_once) as front:
        tok = tokend.Client(front)[MODEL]
        with pytest.raises(KeyboardInterrupt):
            tok.encode(TEXTS[0])
        released.set()
        assert tok.encode(TEXTS[0]).ids == IDS[0]


def test_the_command_reports_by_its_status_and_stops_on_a_signal(tmp_path):
    def run(*arguments):
        return subprocess.run([COMMAND, *arguments], input=b"Hello, world!\n", capture_output=True, cwd=tmp_path)

    assert run("encode", "--model", "moses").stdout == b"Hello , world !\n"
    assert run("--version").stdout.decode() == f"tokend {tokend.__version__}\n"
    assert [run("encode", "--model", "none").returncode, run("--wrong").returncode] == [1, 2]
    with subprocess.Popen([COMMAND, "encode", "--model", "moses"], stdin=subprocess.PIPE, cwd=tmp_path) as waiting:
        # More than a pipe holds, so the command is reading by the time that this returns.
        waiting.stdin.write(b" " * 200_000)
        waiting.send_signal(signal.SIGINT)
        assert waiting.wait(PATIENCE) == -signal.SIGINT
    (tmp_path / "models").mkdir()
    (tmp_path / "models/moses.toml").write_text('kind = "moses"')
    with serve(tmp_path) as server:
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(PATIENCE) == 0
