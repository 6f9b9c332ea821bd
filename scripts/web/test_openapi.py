"""Holds the running server to its OpenAPI description."""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import jsonschema_rs
import pytest
import requests

from scripts import ROOT
from scripts.web.conftest import ADMIN_KEY, API_KEY

Json = Any
JSON = "application/json"
FUZZED_MODELS = ["bert-uncased", "spm-unigram", "spm-bpe", "moses", "luke-base", "pkg-nllb"]


@pytest.fixture(scope="module")
def api(url: str) -> Json:
    return requests.get(f"{url}/openapi.json").json()


def closed(schema: Json, is_part: bool = False) -> Json:
    """Allows no key that is not declared. The published schemas do, so that a release may add one."""
    if isinstance(schema, list):
        return [closed(item, is_part) for item in schema]
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value, key == "allOf") for key, value in schema.items()}
    return inner | {"unevaluatedProperties": False} if "$ref" in schema and not is_part else inner


def validator(api: Json, schema: Json) -> Any:
    return jsonschema_rs.Draft202012Validator(closed(schema | {"components": api["components"]}))


class Client:
    """Checks each answer against the schema of its route and status."""

    def __init__(self, url: str, api: Json, key: str = "") -> None:
        self.url, self.api, self.key = url, api, key
        self.validators: dict[tuple[str, int], Any] = {}

    def call(self, path: str, body: Json = None, name: str = "") -> Json:
        [(method, operation)] = self.api["paths"][path].items()
        headers = {"Authorization": f"Bearer {self.key}"}
        reply = requests.request(method, self.url + path.format(name=name), json=body, headers=headers)
        case = (path, reply.status_code)
        if case not in self.validators:
            schema = operation["responses"][str(reply.status_code)]["content"][JSON]["schema"]
            self.validators[case] = validator(self.api, schema)
        self.validators[case].validate(reply.json())
        return reply.json()


def test_the_answers_of_every_model_have_the_declared_keys_and_no_others(url: str, api: Json) -> None:
    client, seen = Client(url, api), set[str]()
    for model in client.call("/v1/models")["models"]:
        name, text = model["name"], "The río 🙂 {x}.\n日本"
        client.call("/v1/models/{name}", name=name)
        client.call("/v1/models/{name}/vocab", name=name)
        is_bilingual = len(model["source"]) == len(model["target"]) == 1
        codes = [] if is_bilingual else model["languages"][:1]
        common = {"model": name} | {key: code for key in ("lang", "target_lang") for code in codes}
        plain = common | {"fields": [field for field in model["fields"] if field != "entities"]}
        full = common | {"fields": model["fields"], "max_length": 32}
        item = {"text": text} | ({"entity_spans": [[0, 3]]} if "entities" in model["fields"] else {})
        seen |= client.call("/v1/encode", full | item).keys()
        seen |= client.call("/v1/encode", plain | {"text": text, "pair": "b", "max_length": 99, "stride": 1}).keys()
        client.call("/v1/batch/encode", full | {"texts": [item, {"text": "a", "pair": "b"}, 7], "padding": "longest"})
        tokens = client.call("/v1/encode", plain | {"text": text})["tokens"]
        client.call("/v1/decode", {"model": name, "tokens": tokens})
        client.call("/v1/batch/decode", {"model": name, "tokens": [tokens, 7]})
        for source in ({"text": text}, {"sentences": [text]}):
            document = client.call("/v1/documents/encode", plain | source | {"protect": ["template"]})
            if "layout" in document:
                dropped: Json = [[] for _ in document["segments"]]
                back = {"model": name, "layout": document["layout"], "tokens": dropped}
                assert client.call("/v1/documents/decode", back)["lost"]
    assert seen - {"error"} == api["components"]["schemas"]["Encoding"]["properties"].keys()


def test_the_answers_for_other_servers_have_the_declared_keys_and_no_others(url: str, api: Json) -> None:
    client = Client(url, api)
    for path in ["/info", "/tokenizer_info", "/health"]:
        assert "error" not in client.call(path)
    bodies: list[Json] = [
        {"inputs": ["río 🙂", "a"]},
        {"prompt": "río 🙂", "return_token_strs": True},
        {"messages": [{"role": "user", "content": "Hi"}]},
        {"content": "río 🙂"},
        {"content": "río 🙂", "with_pieces": True},
    ]
    for model in client.call("/v1/models")["models"]:
        for body in bodies:
            client.call("/tokenize", body | {"model": model["name"]})
        for ids in [[5], [], [10**7]]:
            client.call("/decode", {"model": model["name"], "ids": ids})
            client.call("/detokenize", {"model": model["name"], "tokens": ids})


def test_failures_have_the_declared_shapes(locked_url: str, api: Json) -> None:
    assert Client(locked_url, api).call("/v1/models")["error"]["code"] == "unauthorized"
    assert Client(locked_url, api, ADMIN_KEY).call("/v1/admin/reload")["failed"]
    for path in ["/tokenize", "/decode", "/detokenize", "/info", "/tokenizer_info"]:
        assert "API key" in str(Client(locked_url, api).call(path)["error"])
    client = Client(locked_url, api, API_KEY)
    assert all("default_model" in str(client.call(path)["error"]) for path in ["/info", "/tokenizer_info"])
    assert client.call("/v1/models/{name}", name="broken")["state"] == "failed"
    assert client.call("/v1/encode", {"model": "broken", "text": ""})["error"]["code"] == "model_failed"


def test_examples_fit_their_schemas_and_succeed(locked_url: str, api: Json) -> None:
    operations = [(path, operation) for path, methods in api["paths"].items() for operation in methods.values()]
    for path, operation in operations:
        request = operation.get("requestBody", {}).get("content", {})
        for content in [*request.values(), *operation["responses"]["200"]["content"].values()]:
            validator(api, content["schema"]).validate(content["example"])
        # The small model that stands in for T5 lacks its higher ids.
        if request and "ids" not in request[JSON]["example"]:
            assert "error" not in Client(locked_url, api, API_KEY).call(path, request[JSON]["example"])


def test_it_has_the_routes_of_the_manual(api: Json) -> None:
    table = (ROOT / "docs/api.md").read_text().split("\n\n")[1]
    listed = {path.replace("NAME", "{name}") for path in re.findall(r"`(?:GET |POST )?(/\S*)`", table)}
    of_other_servers = re.findall(r"`(?:GET |POST )?(/\w+)`", (ROOT / "docs/other-servers.md").read_text())
    assert listed.union(of_other_servers) == api["paths"].keys()


def schemathesis(folder: Path, *arguments: str) -> int:
    program, config = Path(sys.executable).with_name("schemathesis"), Path(__file__).with_name("schemathesis.toml")
    command = [str(program), "--config-file", str(config), "run", *arguments, "--checks", "all", "--seed", "1"]
    return subprocess.run(command, cwd=folder).returncode


def test_schemathesis_finds_no_failure(url: str, tmp_path: Path) -> None:
    key = f"Authorization: Bearer {ADMIN_KEY}"
    assert schemathesis(tmp_path, f"{url}/openapi.json", "--header", key, "--max-examples", "10") == 0


def test_schemathesis_finds_no_failure_with_real_models(url: str, tmp_path: Path) -> None:
    """A request with a random model or fingerprint ends at a 404 or a 409, before most of the work."""
    api = requests.get(f"{url}/openapi.json").json()
    for name, schema in api["components"]["schemas"].items():
        if name.endswith("Request"):
            schema["properties"]["model"]["enum"] = FUZZED_MODELS
            schema["properties"]["fingerprint"] = {"type": "null"}
    (tmp_path / "openapi.json").write_text(json.dumps(api))
    flags = ["--url", url, "--include-path-regex", "(code|tokenize)$", "--phases", "fuzzing", "--max-examples", "30"]
    assert schemathesis(tmp_path, "openapi.json", *flags) == 0
