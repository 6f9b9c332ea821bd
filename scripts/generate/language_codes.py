"""Writes the language codes of Transformers' tokenizers, and ICU's aliases of ISO 639 codes."""

import itertools
import string
from collections.abc import Iterator

import icu
import transformers
from transformers.models.m2m_100 import tokenization_m2m_100
from transformers.models.mbart import tokenization_mbart
from transformers.models.mbart50 import tokenization_mbart50
from transformers.models.nllb import tokenization_nllb

from scripts.generate.rust_tables import table, words, write

LISTS = {
    "NLLB": tokenization_nllb.FAIRSEQ_LANGUAGE_CODES,
    "M2M100": tokenization_m2m_100.FAIRSEQ_LANGUAGE_CODES["m2m100"],
    "WMT21": tokenization_m2m_100.FAIRSEQ_LANGUAGE_CODES["wmt21"],
    "MBART50": tokenization_mbart50.FAIRSEQ_LANGUAGE_CODES,
    "MBART": tokenization_mbart.FAIRSEQ_LANGUAGE_CODES,
}


def constant(name: str, codes: list[str]) -> str:
    return f'pub const {name}: &str = "\\\n    ' + words(" ".join(codes) + '";', 1)


def aliases() -> Iterator[str]:
    codes = ("".join(code) for size in (2, 3) for code in itertools.product(string.ascii_lowercase, repeat=size))
    for code in sorted(codes):
        if (canonical := icu.Locale.createCanonical(code).getName()) not in (code, ""):
            yield f'("{code}", "{canonical}")'


def main() -> None:
    about = f"Each model's languages in Transformers {transformers.__version__}, in the order of their ids."
    write("load/packages/sentencepiece/codes.rs", about, itertools.starmap(constant, LISTS.items()))
    about = f"The codes that ICU {icu.ICU_VERSION} replaces, in order, each with its canonical form."
    write("text/language/aliases.rs", about, [table("ALIASES", "(&str, &str)", aliases())])


if __name__ == "__main__":
    main()
