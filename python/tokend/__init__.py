"""Exact and fast tokenizers, in this process or through a tokend server.

>>> import tokend
>>> tokend.Tokenizer("moses").encode("Hello, world!").tokens
['Hello', ',', 'world', '!']
"""

from tokend._client import Client
from tokend._errors import (
    Error,
    FingerprintMismatchError,
    InvalidInputError,
    InvalidRequestError,
    ModelError,
    UnauthorizedError,
    UnavailableError,
)
from tokend._native import VERSION, Encoding
from tokend._results import BatchEncoding, Document, TextWithOffsets, Translation
from tokend._tokenizer import Tokenizer

__version__ = VERSION
__all__ = [
    "BatchEncoding",
    "Client",
    "Document",
    "Encoding",
    "Error",
    "FingerprintMismatchError",
    "InvalidInputError",
    "InvalidRequestError",
    "ModelError",
    "TextWithOffsets",
    "Tokenizer",
    "Translation",
    "UnauthorizedError",
    "UnavailableError",
]
