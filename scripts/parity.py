"""Compares tokend with a model's reference library on every line of a corpus."""

import sys

import own_model
from differential import compare, serve
from own_model import NAME
from references.case import Case, Row, module

# No reference numbers the tokens of these kinds, so they are compared without their `vocab` file.
WITHOUT_IDS = ("moses", "bpe", "icu", "opennmt")
NUMBERING = ("vocab", "unk_token", "bos_token", "eos_token", "pad_token", "add_bos", "add_eos")


def reference(keys: Row) -> Case:
    options = {key: value for key, value in keys.items() if key != "kind"}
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
        case None if options.keys() - {"lang", "target_lang", "normalize_punctuation"} == {"path"}:
            case = module("packages").own_case(NAME, **options)
        case _:
            sys.exit(
                "there is no reference for this model; give a known `kind`, or a `path` with no key but "
                "`lang`, `target_lang` and `normalize_punctuation`"
            )
    assert isinstance(case, Case)
    case.name = NAME
    return case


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
    if keys.get("kind") in WITHOUT_IDS:
        keys = {key: value for key, value in keys.items() if key not in NUMBERING}
    with own_model.config_of(keys) as config, serve(args.bin, config) as server:
        return int(not compare(server, reference(keys), own_model.lines(args.corpus)))


if __name__ == "__main__":
    sys.exit(main())
