"""Other servers' clients, unchanged, must get what Transformers gives."""

import pytest
import unreasonable_llama
from lm_eval.utils import RemoteTokenizer, check_remote_tokenizer_support
from tei_client import HttpClient
from transformers import AutoTokenizer

from .conftest import REPOSITORY

TEXT = "<|im_start|>Grüße, 世界 😀"


@pytest.fixture(scope="module")
def reference():
    return AutoTokenizer.from_pretrained(REPOSITORY)


def test_tei_client(url, reference):
    client = HttpClient(url)
    assert client.health()
    assert client.info().max_input_length == reference.model_max_length
    results = client.tokenize([TEXT, "So long"])
    assert [result.get_ids() for result in results] == reference([TEXT, "So long"])["input_ids"]
    assert [token.text for token in results[1].tokens] == ["So", " long"]
    assert client.decode(results[0].get_ids()) == [reference.decode(reference.encode(TEXT), skip_special_tokens=True)]


def test_lm_eval(url, reference):
    assert check_remote_tokenizer_support(f"{url}/v1/completions")
    client = RemoteTokenizer(f"{url}/v1/completions")
    assert client.encode(TEXT) == reference.encode(TEXT)
    assert client.decode(reference.encode(TEXT)) == TEXT
    assert [client.bos_token_id, client.eos_token_id] == [reference.bos_token_id, reference.eos_token_id]
    messages = [{"role": "user", "content": "Hi"}]
    prompt = reference.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
    assert client.apply_chat_template(messages) == prompt


def test_unreasonable_llama(url, reference):
    host, port = url.removeprefix("http://").split(":")
    server = {"server_host": host, "server_port": int(port)}
    assert unreasonable_llama.health(**server)
    assert unreasonable_llama.tokenize(TEXT, **server) == reference.encode(TEXT)
    assert unreasonable_llama.detokenize(reference.encode(TEXT), **server) == TEXT
