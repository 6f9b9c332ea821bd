"""Small dictionaries and vocabularies for Japanese BERT, made from entries written here."""

import csv
import io
import random
import tempfile
from pathlib import Path

import fugashi
import sentencepiece
import sudachipy

from .case import FILES

FOLDER = FILES / "japanese"
MECAB, USER_DICTIONARY = FOLDER / "mecab", FOLDER / "user.dic"
VOCAB, SPM = FOLDER / "vocab.txt", FOLDER / "spiece.model"

SENTENCES = [
    "東京都に行った。",
    "京都の川は、山から海へ流れる。",
    "すもももももももものうち",
    "株式会社の附属病院でコーヒーを打ち込む",
    '1,000円と20,300円、"tea" 5, 6, 1, 1, 20, 20,',
]
PLAIN_WORDS = (
    "東 京 都 東京 京都 東京都 に 行っ 行 た った の 川 は 山 から 海 へ 流れる 流れ る す すもも も もも うち "
    "株式 会社 株式会社 附属 病院 で コーヒー を 打ち込む 打ち 円 と 。 、 Tシャツ tea the 1 10 😀 𠮷野"
)
WORDS = [*PLAIN_WORDS.split(), "new york", "a ", " 円"]
USER_WORDS = ["東京都に", "もも", "山から海", "ー", "ab"]

# Each way in which a category can guess, and characters that are in two.
CHARACTERS = """\
DEFAULT 0 1 0
SPACE 0 1 0
KANJI 0 0 2
NUMERIC 1 1 0
ALPHA 1 1 0
HIRAGANA 0 1 2
KATAKANA 1 1 2
KANJINUMERIC 1 1 3
SYMBOL 0 0 0
0x0020 SPACE
0x0009..0x000A SPACE
0x0021..0x002F SYMBOL
0x0030..0x0039 NUMERIC
0x0041..0x005A ALPHA
0x0061..0x007A ALPHA
0x005F SYMBOL SPACE ALPHA
0x3041..0x309F HIRAGANA
0x30A1..0x30FF KATAKANA
0x30FC KATAKANA HIRAGANA
0x4E00..0x9FFF KANJI
0x4E00 KANJINUMERIC KANJI
0x4E8C KANJINUMERIC NUMERIC
"""
# Few ids and few costs make many ties.
IDS, COSTS = 4, [-100, 0, 100, 200]

NOUN, NUMERAL = "名詞,普通名詞,一般,*,*,*", "名詞,数詞,*,*,*,*"
PARTICLE, PLACE = "助詞,格助詞,*,*,*,*", "名詞,固有名詞,地名,一般,*,*"
# Sudachi's default settings name these, and ids up to the last of this matrix.
OTHER_PARTS_OF_SPEECH = [
    *["名詞,固有名詞,一般,*,*,*", "名詞,固有名詞,人名,一般,*,*", "名詞,普通名詞,サ変可能,*,*,*"],
    *["感動詞,一般,*,*,*,*", "空白,*,*,*,*,*", "補助記号,一般,*,*,*,*"],
]
SUDACHI_MATRIX = "5981 5981\n"
# Spelling, part of speech, reading, normalized form, dictionary form, and the parts in modes A and B.
SUDACHI_ENTRIES = [
    ("東京", PLACE, "トウキョウ", "", "", "", ""),
    ("都", NOUN, "ト", "", "", "", ""),
    ("東京都", PLACE, "トウキョウト", "", "", "東京 都", ""),
    ("株式", NOUN, "カブシキ", "", "", "", ""),
    ("会社", NOUN, "カイシャ", "", "", "", ""),
    ("付属", NOUN, "フゾク", "", "", "", ""),
    ("附属", NOUN, "フゾク", "付属", "", "", ""),
    ("病院", NOUN, "ビョウイン", "", "", "", ""),
    ("東京都病院", PLACE, "トウキョウトビョウイン", "", "", "東京 都 病院", "東京都 病院"),
    ("に", PARTICLE, "ニ", "", "", "", ""),
    ("行く", "動詞,非自立可能,*,*,五段-カ行,終止形-一般", "イク", "", "", "", ""),
    ("いく", "動詞,非自立可能,*,*,五段-カ行,終止形-一般", "イク", "行く", "", "", ""),
    ("いっ", "動詞,非自立可能,*,*,五段-カ行,連用形-促音便", "イッ", "行く", "いく", "", ""),
    ("たく", "接尾辞,形容詞的,*,*,形容詞,連用形-一般", "タク", "行く", "いく", "", ""),
    *[(digit, NUMERAL, "イチ", "", "", "", "") for digit in "01一"],
    *[(word, part, "キゴウ", "", "", "", "") for word, part in zip("甲乙丙丁 。", OTHER_PARTS_OF_SPEECH, strict=True)],
]


def write_mecab() -> None:
    draw = random.Random(1)

    def entries(words: list[str]) -> str:
        readings = (word for word in words for _ in range(draw.randint(1, 3)))
        ids = ((word, draw.randrange(IDS), draw.randrange(IDS)) for word in readings)
        return "".join(f'"{word}",{left},{right},{draw.choice(COSTS)},*\n' for word, left, right in ids)

    categories = [line.split()[0] for line in CHARACTERS.splitlines() if not line.startswith("0x")]
    costs = (f"{right} {left} {draw.choice(COSTS)}\n" for right in range(IDS) for left in range(IDS))
    sources = {
        "dicrc": "cost-factor = 800\nbos-feature = *\n",
        "char.def": CHARACTERS,
        "matrix.def": f"{IDS} {IDS}\n{''.join(costs)}",
        "unk.def": entries(categories),
        "words.csv": entries(WORDS),
        "user.txt": entries(USER_WORDS),
    }
    MECAB.mkdir(exist_ok=True)
    (MECAB / "dicrc").write_text(sources["dicrc"])
    with tempfile.TemporaryDirectory() as folder:
        for name, text in sources.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        fugashi.build_dictionary(f"index -f utf8 -t utf8 -d {folder} -o {MECAB}")
        fugashi.build_dictionary(f"index -f utf8 -t utf8 -d {folder} -u {USER_DICTIONARY} {folder}/user.txt")


def write_sudachi_sources() -> None:
    """The dictionary itself would take 70 MB, so whoever needs it compiles it."""
    names = {word: f"{word},{part},{reading}" for word, part, reading, *_ in SUDACHI_ENTRIES}
    with (FOLDER / "sudachi.csv").open("w", encoding="utf-8") as file:
        out = csv.writer(file, lineterminator="\n")
        parts_of_speech = [f"pos{level}" for level in range(1, 7)]
        forms = ["reading_form", "normalized_form", "dictionary_form", "split_a", "split_b", "word_structure"]
        out.writerow(["index_form", "left_id", "right_id", "cost", *parts_of_speech, *forms])
        for word, part, reading, *others in SUDACHI_ENTRIES:
            references = ("/".join(names[other] for other in field.split()) for field in others)
            out.writerow([word, 1, 1, 1000, *part.split(","), reading, *references, ""])
    (FOLDER / "sudachi-matrix.def").write_text(SUDACHI_MATRIX)


def compile_sudachi(folder: Path) -> Path:
    output = folder / "system.dic"
    sudachipy.sudachipy.build_system_dic(FOLDER / "sudachi-matrix.def", [FOLDER / "sudachi.csv"], output)
    return output


def write_vocabularies() -> None:
    letters = sorted({*"".join(SENTENCES + WORDS), *"abcdefghijklmnopqrstuvwxyzT0123456789[]#!éσςガ\u3000"} - {"海"})
    pieces = [*letters, *(word for word in WORDS if len(word) == 2), "tea", "the", "ab"]
    tokens = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *(start + piece for piece in pieces for start in ("", "##")),
    ]
    VOCAB.write_text("".join(f"{token}\n" for token in dict.fromkeys(tokens)), encoding="utf-8")

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*SENTENCES, *WORDS, "a1, b1, c1, d20, e20, f20,"] * 5),
        model_writer=model,
        vocab_size=120,
        hard_vocab_limit=False,
        character_coverage=1,
        normalization_rule_name="identity",
        split_by_number=False,
        split_by_unicode_script=False,
        control_symbols=["[CLS]"],
        minloglevel=2,
    )
    SPM.write_bytes(model.getvalue())


def write() -> None:
    write_mecab()
    write_sudachi_sources()
    write_vocabularies()
