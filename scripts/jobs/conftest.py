"""Options for the tests of corpus jobs."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--bin", default="target/debug/tokend")
    parser.addoption("--corpora", required=True, help="a folder with en.txt, de.txt and km.txt")
    parser.addoption("--translator", help="a Python with ctranslate2, transformers and torch, for the second recipe")
