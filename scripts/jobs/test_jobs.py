"""Compares corpus jobs with plain Python over sentencepiece and NumPy, kills them, and runs the manual's recipes."""

import bz2
import gzip
import json
import lzma
import os
import random
import re
import subprocess
import time
from pathlib import Path

import numpy
import pytest
import sacremoses
import sentencepiece
from huggingface_hub import hf_hub_download

from scripts import ROOT

FILTERS = "--min-tokens 2 --max-tokens 60 --max-ratio 1.5 --max-unknown 0.02 --rejects rejects.jsonl"


@pytest.fixture(scope="session")
def t5():
    return sentencepiece.SentencePieceProcessor(hf_hub_download("google-t5/t5-small", "spiece.model"))


@pytest.fixture(scope="session")
def pairs(pytestconfig):
    def lines(lang):
        text = Path(pytestconfig.getoption("corpora"), f"{lang}.txt").read_text(encoding="utf-8")
        return text.replace("\t", " ").replace("\r", "").split("\n")[:-1]

    real = list(zip(lines("en"), lines("de"), strict=False))
    return [*real[:9], ("", ""), ("Yes", ""), *real[9:], *zip(lines("en")[:50], lines("km"), strict=False)]


@pytest.fixture
def env(pytestconfig, tmp_path, monkeypatch):
    folder = Path(pytestconfig.getoption("bin")).resolve().parent
    monkeypatch.chdir(tmp_path)
    return os.environ | {"PATH": f"{folder}:{os.environ['PATH']}", "TOKEND_CONFIG": str(ROOT / "config")}


def run(env, script):
    done = subprocess.run(["sh", "-ec", script], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def save(name, lines):
    """As an editor on Windows would."""
    compress = {".gz": gzip.compress, ".xz": lzma.compress, ".bz2": bz2.compress}.get(Path(name).suffix, bytes)
    Path(name).write_bytes(compress("\r\n".join(lines).encode("utf-8-sig")))


def load(name):
    decompress = {".xz": lzma.decompress, ".bz2": bz2.decompress}.get(Path(name).suffix, bytes)
    return decompress(Path(name).read_bytes()).decode().split("\n")[:-1]


def load_rows(name):
    ids, offsets = (numpy.load(f"{name}{suffix}.npy", mmap_mode="r") for suffix in ["", ".offsets"])
    assert ids.dtype == numpy.uint16
    return [ids[start:end].tolist() for start, end in zip(offsets[:-1], offsets[1:], strict=True)]


def reason(sides):
    least, most = sorted(map(len, sides))
    failed = {
        "min_tokens": least < 2,
        "max_tokens": most > 60,
        "max_ratio": 2 * most > 3 * least,
        "max_unknown": any(50 * ids.count(2) > len(ids) for ids in sides),
    }
    return next((name for name, has_failed in failed.items() if has_failed), None)


def test_each_path_keeps_the_rows_that_a_script_keeps(env, t5, pairs):
    encoded = [[t5.encode(text, add_eos=True) for text in pair] for pair in pairs]
    reasons = [reason(sides) for sides in encoded]
    kept = [index for index, it in enumerate(reasons) if not it]
    assert len(set(reasons)) == 5

    def encode(flags):
        run(env, f"tokend encode --model t5 {FILTERS} {flags}")
        wanted = [{"line": line, "reason": it} for line, it in enumerate(reasons, 1) if it]
        assert list(map(json.loads, load("rejects.jsonl"))) == wanted

    save("en.xz", [en for en, _ in pairs])
    save("de.bz2", [de for _, de in pairs])
    encode("--input en.xz --input de.bz2 --format npy --output en.npy --output de.npy")
    assert [list(it) for it in zip(load_rows("en"), load_rows("de"), strict=True)] == [encoded[at] for at in kept]

    encode("--input en.xz --input de.bz2 --format count --output en.n.bz2 --output de.n.xz")
    assert [load("en.n.bz2"), load("de.n.xz")] == [[str(len(encoded[at][side])) for at in kept] for side in [0, 1]]

    save("in.tsv.gz", [f"{at}\t{en}\t{de}" for at, (en, de) in enumerate(pairs)])
    encode("--input in.tsv.gz --columns 2,3 --output out.tsv")
    tokens = [[" ".join(t5.encode(text, out_type=str, add_eos=True)) for text in pair] for pair in pairs]
    assert load("out.tsv") == ["\t".join([str(at), *tokens[at]]) for at in kept]

    save("in.jsonl", [json.dumps({"de": de, "id": at, "en": en}) for at, (en, de) in enumerate(pairs)])
    encode("--input in.jsonl --field en --field de --format ids --output out.jsonl")
    wanted = [{"id": at, "en": encoded[at][0], "de": encoded[at][1]} for at in kept]
    assert list(map(json.loads, load("out.jsonl"))) == wanted


def test_stats_are_those_of_a_script(env, t5, pairs):
    texts = [de for _, de in pairs]
    save("in", texts)
    stats = json.loads(run(env, "tokend stats --model t5 --input in --json").stdout)
    rows = t5.encode(texts, add_eos=True)
    lengths, ids = [len(row) for row in rows], [it for row in rows for it in row]
    wanted = {
        "lines": len(texts),
        "tokens": len(ids),
        "words": sum(len(text.split()) for text in texts),
        "unknown_tokens": ids.count(t5.unk_id()),
        "vocab_used": len(set(ids)),
        "percentiles": {it: numpy.percentile(lengths, int(it), method="inverted_cdf") for it in stats["percentiles"]},
    }
    assert {key: stats[key] for key in wanted} == wanted


def test_remapping_is_that_of_a_script(env, pairs):
    def tokens(text, lang):
        return sacremoses.MosesTokenizer(lang).tokenize(text, escape=False)

    def words(text, parts):
        owners = [index for index, word in enumerate(text.split()) for _ in word]
        return [owners[start] for start in numpy.cumsum([0, *map(len, parts)])[:-1]]

    draw, pairs = random.Random(1), pairs[:300]
    sides = [[tokens(en, "en"), tokens(de, "de")] for en, de in pairs]
    links = [[(draw.randrange(len(en)), draw.randrange(len(de))) for _ in en if de] for en, de in sides]
    wanted = []
    for pair, parts, row in zip(pairs, sides, links, strict=True):
        source, target = map(words, pair, parts)
        wanted.append(" ".join(dict.fromkeys(f"{source[i]}-{target[j]}" for i, j in row)))
    for side, name in enumerate(["src", "trg"]):
        save(name, [pair[side] for pair in pairs])
        save(f"{name}.tok", [" ".join(parts[side]) for parts in sides])
    save("aln", [" ".join(f"{i}-{j}" for i, j in row) for row in links])
    for how in ["--tok_src_path src.tok --tok_trg_path trg.tok", "--tokenizer sacre_moses --lang en --target-lang de"]:
        run(env, f"tokend remap --src_path src --trg_path trg --aln_path aln --output_aln_path out {how}")
        assert load("out") == wanted


PAIR = f"encode --input ../en --input ../de {FILTERS}"
JOBS = [
    *(f"{PAIR} --format {it} --output a.zst --output b.gz" for it in ["tokens", "ids", "jsonl", "count"]),
    f"{PAIR} --format npy --output a.npy --output b.npy",
    "documents encode --input ../dump --field text --output segments --layouts layouts.gz",
    "documents decode --input ../segments --layouts ../layouts --output out.jsonl",
]


@pytest.mark.parametrize("job", JOBS)
def test_a_job_that_is_killed_at_random_gives_the_same_bytes(env, pairs, job):
    many = pairs * (12_000 // len(pairs))
    for side, name in enumerate(["en", "de"]):
        save(name, [pair[side] for pair in many])
    save("dump", [json.dumps({"text": en}) for en, _ in many])
    run(env, "tokend documents encode --model t5 --input dump --field text --output segments --layouts layouts")
    command, draw = (
        ["tokend", *job.split(), "--model", "t5", "--chunk-bytes", "500", "--threads", "1"],
        random.Random(1),
    )
    whole, killed = Path("whole"), Path("killed")
    whole.mkdir()
    killed.mkdir()
    subprocess.run(command, cwd=whole, env=env, check=True)

    def written():
        return sum(part.stat().st_size for part in killed.glob("*.part") if "checkpoint" not in part.name)

    checkpoints, size = 0, sum(file.stat().st_size for file in whole.iterdir())
    for point in sorted(draw.randrange(size * 9 // 10) for _ in range(5)):
        with subprocess.Popen(command, cwd=killed, env=env) as process:
            while written() <= point and process.poll() is None:
                time.sleep(0.001)
            process.kill()
        checkpoints += any(killed.glob("*.checkpoint"))
    assert checkpoints
    subprocess.run(command, cwd=killed, env=env, check=True)
    assert {it.name: it.read_bytes() for it in killed.iterdir()} == {it.name: it.read_bytes() for it in whole.iterdir()}


def recipe(number):
    return re.findall(r"```sh\n(.*?)```", (ROOT / "docs/corpus.md").read_text(encoding="utf-8"), re.DOTALL)[number]


def test_the_recipe_for_training(env, pairs):
    save("en-de.tsv.gz", ["\t".join(pair) for pair in pairs])
    run(env, recipe(0))
    assert len(load_rows("train.en")) == len(load_rows("train.de")) == len(pairs) - len(load("rejects.jsonl")) > 0


def test_the_recipe_for_translating(env, pytestconfig):
    python = Path(pytestconfig.getoption("translator") or pytest.skip("it needs --translator"))
    Path("examples").symlink_to(ROOT / "examples")
    Path("pages.jsonl").write_text('{"id": 7, "html": "<h1>Good morning!</h1><p>The house is small.</p>"}\n')
    run(env | {"PATH": f"{python.parent}:{env['PATH']}"}, recipe(1))
    assert json.loads(*load("pages.de.jsonl")) == {"id": 7, "html": "<h1>Guten Morgen!</h1><p>Das Haus ist klein.</p>"}
