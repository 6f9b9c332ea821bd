"""Calls in the style of Transformers give what Transformers gives, for real models from the hub."""

from functools import cache

import numpy as np
import pytest
import transformers
from servers import DATA, serve

import tokend

REPOS = {
    "t5": "google-t5/t5-small",
    "bert": "google-bert/bert-base-cased",
    "distilbert": "distilbert/distilbert-base-uncased",
    "roberta": "FacebookAI/roberta-base",
    "gpt2": "openai-community/gpt2",
}
# These have files of their own for the target side, or tokens for languages.
FOLDERS = {"marian": DATA / "files/packages/marian", "nllb": DATA / "files/packages/nllb-saved"}
TEXTS = ["The river runs past the old mill.", "Hi!", "Ein Fluß, 東京 and 😀 <extra_id_0> [MASK] <mask>"]
PAIRS = ["Where does it run?", "A much longer second text than the first one", "No."]
WORDS = [["The", "watermill's", "wheel"], ["Turns"]]


@cache
def reference(model):
    tok = transformers.AutoTokenizer.from_pretrained(REPOS.get(model) or FOLDERS[model], use_fast=model in REPOS)
    tok.pad_token = tok.pad_token or tok.eos_token
    return tok


@pytest.fixture(scope="module", params=["Tokenizer", "Client"])
def load(request, tmp_path_factory):
    config = tmp_path_factory.mktemp("config")
    (config / "models").mkdir()
    for name, repo in REPOS.items():
        (config / f"models/{name}.toml").write_text(f'path = "hf://{repo}"\nuse_fast = true')
    for name, folder in FOLDERS.items():
        (config / f"models/{name}.toml").write_text(f'path = "{folder}"')
    if request.param == "Tokenizer":
        yield cache(lambda model: tokend.Tokenizer(model, config=config))
    else:
        with serve(config) as server:
            yield cache(tokend.Client(server.url).tokenizer)


@pytest.fixture(params=REPOS)
def both(request, load):
    """Our tokenizer, and that of Transformers."""
    ours = load(request.param)
    ours.pad_token = ours.pad_token or ours.eos_token
    return ours, reference(request.param)


def plain(inputs):
    """Comparable, with the type and the precision of each tensor."""
    return {key: (type(it), it.dtype, it.tolist()) if hasattr(it, "dtype") else it for key, it in inputs.items()}


def needing(tensor_type):
    if tensor_type == "pt":
        pytest.importorskip("torch")
    return tensor_type


@pytest.mark.filterwarnings("ignore:`max_length` is ignored")
@pytest.mark.parametrize(
    "arguments",
    [
        {"text": TEXTS[0]},
        {"text": TEXTS[0], "text_pair": PAIRS[0], "return_tensors": "np"},
        {"text": TEXTS, "add_special_tokens": False, "return_attention_mask": False, "return_token_type_ids": True},
        {"text": TEXTS, "padding": True, "truncation": True, "max_length": 8, "return_tensors": "np"},
        {"text": TEXTS, "padding": "longest", "pad_to_multiple_of": 8, "padding_side": "left", "return_tensors": "pt"},
        {"text": TEXTS, "padding": "max_length", "max_length": 8},
        {"text": TEXTS, "padding": True, "max_length": 8},
        {"text": TEXTS, "max_length": 8},
        {"text": ["river " * 2000, "mill"], "padding": "max_length", "truncation": True, "return_tensors": "np"},
        {"text": TEXTS, "text_pair": PAIRS, "truncation": True, "max_length": 11, "padding": True},
        {"text": list(zip(TEXTS[:2], PAIRS[:2], strict=True)), "truncation": "only_second", "max_length": 14},
        {"text": TEXTS[:2], "padding": True, "return_special_tokens_mask": True, "return_offsets_mapping": True},
        {"text": TEXTS, "text_target": PAIRS, "padding": True, "truncation": True, "max_length": 9},
        {"text_target": PAIRS},
    ],
)
def test_a_call_gives_the_same_inputs(both, arguments):
    ours, theirs = both
    needing(arguments.get("return_tensors"))
    assert plain(ours(**arguments)) == plain(theirs(**arguments))


@pytest.mark.parametrize("words", [WORDS, WORDS[0]])
def test_split_words_are_numbered_alike(load, words):
    ours, theirs = (tok(words, is_split_into_words=True, padding=True) for tok in (load("bert"), reference("bert")))
    assert (ours, ours.word_ids()) == (theirs.data, theirs.word_ids())


@pytest.mark.parametrize(
    ("model", "languages"), [("marian", {}), ("nllb", {"src_lang": "eng_Latn", "tgt_lang": "fra_Latn"})]
)
def test_labels_are_of_the_target_side(load, model, languages):
    ours, theirs = load(model), reference(model)
    for name, code in languages.items():
        setattr(ours, name, code)
        setattr(theirs, name, code)
    texts = [f">>fra<< {text}" if model == "marian" else text for text in TEXTS[:2]]
    assert ours(texts, text_target=PAIRS[:2], padding=True) == theirs(texts, text_target=PAIRS[:2], padding=True).data


def test_the_attributes_and_the_vocabulary_are_the_same(both):
    ours, theirs = both
    names = [f"{role}_token{end}" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask") for end in ("", "_id")]
    for name in [*names, "model_input_names", "model_max_length", "padding_side", "truncation_side"]:
        assert getattr(ours, name) == getattr(theirs, name), name
    assert (len(ours), ours.get_vocab()) == (len(theirs), theirs.get_vocab())
    assert set(ours.all_special_tokens) == set(theirs.all_special_tokens)
    ids = theirs(TEXTS[2])["input_ids"]
    for arguments in [(ids,), (np.array(ids), True), (ids[1],)]:
        assert ours.convert_ids_to_tokens(*arguments) == theirs.convert_ids_to_tokens(*arguments)
    for tokens in (["the", "no such token", theirs.pad_token], "the"):
        assert ours.convert_tokens_to_ids(tokens) == theirs.convert_tokens_to_ids(tokens)


@pytest.mark.parametrize("options", [{}, {"skip_special_tokens": True}, {"clean_up_tokenization_spaces": True}])
def test_batch_decode_gives_the_same_texts(both, options):
    ours, theirs = both
    ids, options = (
        theirs(TEXTS, padding=True, return_tensors="np")["input_ids"],
        {"clean_up_tokenization_spaces": False} | options,
    )
    assert ours.batch_decode(ids, **options) == theirs.batch_decode(ids, **options)


@pytest.mark.parametrize("tensor_type", ["np", "pt"])
@pytest.mark.parametrize("options", [{}, {"pad_to_multiple_of": 8}, {"padding": "max_length", "max_length": 40}])
def test_the_collator_for_seq2seq_gives_the_same_batches(both, tensor_type, options):
    def batch(tok):
        examples = [tok(text, text_target=target) for text, target in zip(TEXTS, PAIRS, strict=True)]
        return plain(transformers.DataCollatorForSeq2Seq(tok, return_tensors=needing(tensor_type), **options)(examples))

    ours, theirs = map(batch, both)
    assert ours == theirs
    assert -100 in ours["labels"][2][2]


@pytest.mark.parametrize("tensor_type", ["np", "pt"])
def test_the_collators_for_classes_and_masked_words_give_the_same_batches(load, tensor_type):
    def batches(tok):
        examples = [{"input_ids": ids, "label": 0.5} for ids in tok(TEXTS)["input_ids"]]
        padding = transformers.DataCollatorWithPadding(tok, return_tensors=needing(tensor_type))
        masking = transformers.DataCollatorForLanguageModeling(
            tok, mlm_probability=0.5, return_tensors=tensor_type, seed=1
        )
        return plain(padding(examples)), plain(masking([tok(text) for text in TEXTS]))

    assert batches(load("bert")) == batches(reference("bert"))


@pytest.mark.parametrize(
    ("inputs", "options"),
    [
        ({"input_ids": [5, 6]}, {"padding": "max_length", "max_length": 4, "padding_side": "left"}),
        ({"input_ids": [[5, 6], [7]], "special_tokens_mask": [[0, 0], [0]], "names": ["a", "b"]}, {}),
        ([{"input_ids": np.array([5, 6])}, {"input_ids": np.array([7])}], {"return_attention_mask": False}),
    ],
)
def test_pad_takes_the_same_forms(load, inputs, options):
    assert plain(load("bert").pad(inputs, **options)) == plain(reference("bert").pad(inputs, **options))


def test_nothing_is_ignored(load):
    tok = load("bert")
    for call in (
        lambda: tok("a", return_overflowing_tokens=True),
        lambda: tok.pad({"input_ids": [5]}, truncation=True),
        lambda: tok.batch_decode([[5]], spaces_between_special_tokens=False),
    ):
        with pytest.raises(TypeError, match="unexpected keyword"):
            call()
    for options in ({"padding": "yes"}, {"truncation": "yes"}, {"return_tensors": "np"}, {"text_pair": ["one"]}):
        with pytest.raises(ValueError):
            tok(TEXTS, **options)
    with pytest.raises(ValueError, match="'np', 'pt'"):
        tok("a", return_tensors="tf")
    with pytest.raises(tokend.InvalidInputError, match="tok.pad_token = tok.eos_token"):
        tokend.Tokenizer(f"hf://{REPOS['gpt2']}")(TEXTS, padding=True)
