"""Compares tokend with a model's reference library on every line of a corpus."""

import sys

from scripts.common import own_model
from scripts.common.own_model import NAME
from scripts.common.server import serve
from scripts.parity.compare import compare, tally
from scripts.references import vocab
from scripts.references.case import Case, Row, module

# The libraries of these kinds give only tokens, so their ids are read from the `vocab` file.
WITHOUT_IDS = ("moses", "bpe", "icu", "opennmt")
PACKAGE_KEYS = {"lang", "target_lang", "normalize_punctuation"}


def reference(keys: Row) -> Case:
    options = {key: value for key, value in keys.items() if key != "kind"}
    numbering = {key: options.pop(key) for key in vocab.KEYS if key in keys and keys.get("kind") in WITHOUT_IDS}
    match keys.get("kind"):
        case "sentencepiece":
            case = module("spm").own_case(NAME, **options)
        case "bert":
            case = module("bert").case(NAME, max_chars=options.pop("max_input_chars_per_word", None), **options)
        case "moses":
            case = module("moses").case(NAME, (), (), **options)
        case "bpe":
            case = module("bpe").case(NAME, **options)
        case "icu":
            case = module("icu_words").case(NAME, (), **options)
        case "opennmt":
            case = module("opennmt").case(NAME, **options)
        case "bert-japanese":
            case = module("japanese").case(NAME, options)
        case "huggingface":
            case = module("huggingface").case(NAME, options["file"])
        case _:
            sys.exit(
                "there is no reference for this model; give a known `kind`, or a `path` with no key but "
                "`lang`, `target_lang` and `normalize_punctuation`"
            )
    assert isinstance(case, Case)
    case.name = NAME
    return vocab.with_ids(case, **numbering) if numbering else case


def main() -> int:
    parser = own_model.arguments(__doc__)
    parser.add_argument("--lang", help="the corpus's language, in place of the TOML's")
    parser.add_argument("--target-lang", help="the language to translate into, in place of the TOML's")
    args = parser.parse_args()
    languages = {key: code for key in ("lang", "target_lang") if (code := getattr(args, key))}
    keys = own_model.keys_of(args.model) | languages
    if keys.get("kind") == "moses" and keys.get("typographic_quotes", True):
        print("note: decoding is compared with `typographic_quotes = false`, since sacremoses has no such rules")
        keys["typographic_quotes"] = False
    is_package = keys.keys() - PACKAGE_KEYS == {"path"}
    case, *others = module("packages").own_cases(NAME, **keys) if is_package else [reference(keys)]
    lines = own_model.lines(args.corpus)
    with own_model.config_of(keys) as config, serve(args.bin, config) as server:
        agrees = compare(server, case, lines)
        for other in others:
            wrong, compared = tally(server, other, lines)
            print(f"note: {len(wrong)} of {compared} texts differ from {other.library}, which reads tokenizer.json")
    return int(not agrees)


if __name__ == "__main__":
    sys.exit(main())
