"""sentencepiece 0.2.1, whose arithmetic breaks ties differently. Needs requirements/old.txt."""

from collections.abc import Iterator

import sentencepiece

from .case import Case
from .spm import ids_case, tie_requests


def cases() -> Iterator[Case]:
    if sentencepiece.__version__ != "0.2.1":
        raise RuntimeError("this needs the environment of scripts/requirements/old.txt")
    yield ids_case("spm-ties-old", "unigram-symbols", tie_requests(), {"ties": "0.2.1"})
