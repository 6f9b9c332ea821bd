"""Holds words, truncation, strides, chat templates and cleaned-up decoding to Transformers, on real tokenizers."""

import argparse
import itertools
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import transformers

from scripts import DATA
from scripts.common.server import Row, batch, serve

REPOSITORIES = {"bert": "google-bert/bert-base-cased", "roberta": "FacebookAI/roberta-base"}
LINES = [line for line in (DATA / "corpus.txt").read_text().splitlines() if 8 < len(line.split()) < 40][:30]
COLUMNS = {"ids": "input_ids", "offsets": "offset_mapping", "attention_mask": "attention_mask"}

TOOLS = [{"type": "function", "function": {"name": "lüge", "parameters": {"z": [1, 2.5, None], "a": {}}}}]
MESSAGES = [
    {"role": "system", "content": " Translate <b>it</b>.\n"},
    {"role": "user", "content": 'Say "so" & 日本語'},
    {"role": "assistant", "content": "<think>hm</think>\n\nSo", "tool_calls": TOOLS},
]
TEMPLATES = [
    "{{ bos_token }}{% for m in messages %}\n  {% if loop.first %}\n{{ m['role'] | upper }}\n  {% endif %}\n"
    "{{ m.content | trim + eos_token }}\n{% endfor %}\n{% if add_generation_prompt %}A:{% endif %}\n",
    "{{ tools | tojson }}{{ tools | tojson(indent=2) }}{{ tools | tojson(ensure_ascii=true, sort_keys=true) }}",
    "{{ messages[2].tool_calls }} {{ tools[0].function.parameters.z }} {{ true }} {{ none }} {{ missing }}",
    "{%- set ns = namespace(n=0) -%}{%- for m in messages[::-1] if m.role != 'user' -%}{%- set ns.n = ns.n + 1 -%}"
    "{{ m.content.split('</think>')[-1].lstrip('\n') }}{% if m.tool_calls is defined %}{% continue %}{% endif %}"
    "{%- endfor -%}{{ ns.n }}",
    "{% for m in messages %}{% generation %}{{ m.role.title() }}{% endgeneration %}{% endfor %}",
    "{{ messages | selectattr('role', 'equalto', 'user') | map(attribute='content') | join }}"
    "{% for k, v in tools[0].items() %}{{ k }}{{ v is mapping }}{% endfor %}{{ strftime_now('%Y') | length }}",
]

Comparison = tuple[str, Row, Any, Any]


def windows(url: str, model: str, tokenizer: Any) -> Iterator[Comparison]:
    strategies, sides = ["longest_first", "only_first", "only_second"], ["left", "right"]
    for strategy, side, stride, has_pair in itertools.product(strategies, sides, [0, 3], [False, True]):
        if strategy != "longest_first" and not has_pair:
            continue
        tokenizer.truncation_side = tokenizer.padding_side = side
        options = {"truncation": strategy, "stride": stride, "max_length": 16, "padding": "max_length"}
        for line, other in itertools.pairwise(LINES):
            texts = {"only_first": [line, "Why?"], "only_second": ["Why?", line]}.get(strategy, [line, other])
            texts = texts[: 1 + has_pair]
            out = tokenizer(*texts, return_overflowing_tokens=True, **options)
            request = options | {"truncation_side": side, "padding_side": side, "fields": ["ids"]}
            item = dict(zip(["text", "pair"], texts, strict=False))
            [got] = batch(url, "encode", request | {"model": model, "texts": [item]})
            yield (
                "stride",
                request | item,
                out["input_ids"],
                [it.get("ids") for it in [got, *got.get("overflowing", [])]],
            )


def words(url: str, model: str, tokenizer: Any) -> Iterator[Comparison]:
    items = [{"words": line.split(), "words_pair": other.split()} for line, other in itertools.pairwise(LINES)]
    answers = batch(url, "encode", {"model": model, "texts": items, "fields": [*COLUMNS, "word_ids"]})
    for item, got in zip(items, answers, strict=True):
        out = tokenizer(*item.values(), is_split_into_words=True, return_offsets_mapping=True)
        want = {ours: out[theirs] for ours, theirs in COLUMNS.items()} | {"word_ids": out.word_ids()}
        yield "words", item, json.loads(json.dumps(want)), {key: got.get(key) for key in want}


def cleaned_up(url: str, model: str, tokenizer: Any) -> Iterator[Comparison]:
    texts = [*LINES, "I do n't , he 's ' so ' !  we 've ?"]
    lists = tokenizer(texts)["input_ids"]
    request = {"model": model, "ids": lists, "clean_up_tokenization_spaces": True}
    for ids, got in zip(lists, batch(url, "decode", request), strict=True):
        kept = [each for each in ids if each not in tokenizer.all_special_ids or each == tokenizer.unk_token_id]
        yield "cleaned up", {"ids": ids}, tokenizer.decode(kept, clean_up_tokenization_spaces=True), got.get("text")


def chats(url: str, model: str, tokenizer: Any) -> Iterator[Comparison]:
    for name in tokenizer.chat_template:
        request = {"chat_template": name, "tools": TOOLS, "add_generation_prompt": True}
        [got] = batch(url, "encode", request | {"model": model, "texts": [{"messages": MESSAGES}]})
        want = tokenizer.apply_chat_template(MESSAGES, **request)
        yield "chat", {"template": name}, tokenizer.convert_ids_to_tokens(want), got.get("tokens", got)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", default="target/debug/tokend")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        models, comparisons = Path(temporary) / "models", list[Comparison]()
        tokenizers = {name: transformers.AutoTokenizer.from_pretrained(repo) for name, repo in REPOSITORIES.items()}
        tokenizers["roberta"].chat_template = {f"t{index}": template for index, template in enumerate(TEMPLATES)}
        for name, tokenizer in tokenizers.items():
            tokenizer.save_pretrained(models / name)
        with serve(args.bin, Path(temporary)) as url:
            for name, tokenizer in tokenizers.items():
                spacing = transformers.AutoTokenizer.from_pretrained(models / name, add_prefix_space=True)
                comparisons += [*words(url, name, spacing), *cleaned_up(url, name, tokenizer)]
                comparisons += windows(url, name, tokenizer)
            comparisons += chats(url, "roberta", tokenizers["roberta"])
    differing = [comparison for comparison in comparisons if comparison[2] != comparison[3]]
    for name, request, want, got in differing[:10]:
        print(f"{name} {request}:\n  want {want}\n  got  {got}")
    print(f"{len(comparisons) - len(differing)}/{len(comparisons)} agree")
    sys.exit(1 if differing else 0)


if __name__ == "__main__":
    main()
