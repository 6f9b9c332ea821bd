"""The exceptions. Each has one of the HTTP API's codes, whether or not a server was called."""

import re

# It is a place in JSON that the caller never wrote.
_JSON_POSITION = re.compile(r" at line \d+ column \d+$")


class Error(Exception):
    """Any error of tokend. The class itself is raised only for a bug, or for an answer that is not tokend's."""

    def __init__(self, code: str, message: str, index: int | None = None) -> None:
        super().__init__(code, message, index)
        self.code = code
        """What to match on, such as `id_out_of_range`."""
        self.message = message
        self.index = index
        """The place in its batch of the first item that failed, or `None` if the error is not about one item."""

    def __str__(self) -> str:
        return self.message if self.index is None else f"item {self.index}: {self.message}"


class InvalidInputError(Error, ValueError):
    """The model cannot do this with this input, or the input is over a limit."""


class InvalidRequestError(InvalidInputError, TypeError):
    """An option or an item is unknown, missing, or of the wrong type."""


class ModelError(Error):
    """There is no such model, or it did not load."""


class FingerprintMismatchError(ModelError):
    """The model is not the one whose fingerprint was pinned."""


class UnauthorizedError(Error):
    """The server wants a key, or another one."""


class UnavailableError(Error):
    """The server or an analyzer gave no answer in time. A later call may succeed."""


_CLASSES: dict[str, type[Error]] = {
    "invalid_request": InvalidRequestError,
    "fingerprint_mismatch": FingerprintMismatchError,
    "unauthorized": UnauthorizedError,
    **dict.fromkeys(("unknown_model", "model_failed"), ModelError),
    **dict.fromkeys(("unreachable", "too_slow", "busy", "loading", "stopping", "tokenizer_failed"), UnavailableError),
    **dict.fromkeys(("internal", "bad_answer", "unknown_route", "wrong_method"), Error),
}


def from_code(code: str, message: str, index: int | None = None) -> Error:
    return _CLASSES.get(code, InvalidInputError)(code, _JSON_POSITION.sub("", message), index)
