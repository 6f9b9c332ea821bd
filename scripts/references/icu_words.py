"""ICU's word break iterator through PyICU, spelled as Mozilla's translation pipeline spells it."""

import hashlib
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import icu

from . import icu_data
from .case import FILES, TEXTS, Case, Row

# One of each category of the rules, and then what chooses between dictionaries.
RULES = [
    *"!\n\x0b\r \u3000\"',.1:a_©\u0301א\u200dℹ〆\U00016fe4🇩กั々日カの한",
    *"éЖ’;@▁\t\0\u00a0\u00ad\u200c\ufe0f😀🏽٣ー゛〱゠ｰᥐᦀ\u1a60\U00011700",
    *["\r\n", "e.g.", "3.14", "don't"],
]
CJ_SIGNS = [
    *"ーｰ゛゜〱゠・ヽゝゟヿ々〇⼈⺟㍿㌔㌀㋐ｶﾊｳｯﾞﾟ\u3099\uf900\U0002f800𠮷🈀\U00016ff0ァヺアンの_a한",
    "カタカナ",
    "ﾃﾞｰﾀ",
]
SCRIPTS = {"thai": "Thai", "lao": "Laoo", "khmer": "Khmr", "burmese": "Mymr"}

SENTENCES = [
    "The U.S.A. paid $3,000.50 for a:b, my_file and o'clock.",
    "צה\"ל ג' 🇩🇪🇫🇷🇮 👩\u200d👩\u200d👧 👍🏽",
    "a.\u0301\u0301 1,\u0301 \u0301 \u3000 x\n\n\r\n",
    "今日は東京の大学でコンピューターサイエンスを勉強しました。",
    "我们明天去北京大学看朋友，好吗？",
    "ﾃﾞｰﾀﾍﾞｰｽを㍿の㌔と⼈間𠮷野家で",
    "ズヌポギャとズヌポギャズヌポギャズ",
    *["ーー日本語", "゛ ーー日本語", "゛゛ ーー日本語", "゛゛ 한국 ーー日本語", "日本 ゛゛ ーー日本語"],
    "한국어는 띄어쓰기를 합니다",
    "วันนี้อากาศดีมากๆ เราไปกรุงเทพฯกันเถอะabcฆฏฐกินข้าว",
    "ມື້ນີ້ອາກາດດີຫຼາຍ ພວກເຮົາໄປຕະຫຼາດ",
    "ថ្ងៃនេះអាកាសធាតុល្អណាស់ យើងទៅផ្សារ",
    "ဒီနေ့ရာသီဥတုကောင်းတယ် ကျွန်တော်ဈေးသွားမယ်",
]


def words(text: str, lang: str) -> list[str]:
    # An iterator remembers the dictionaries that it has used, so each text gets a new one.
    breaker = icu.BreakIterator.createWordInstance(icu.Locale(lang))
    breaker.setText(text)
    # ICU counts UTF-16 units.
    units = text.encode("utf-16-le")
    return [units[2 * start : 2 * end].decode("utf-16-le") for start, end in pairwise([0, *breaker])]


# Until a process has loaded the Japanese dictionary, ICU does not hand it a leading "ー".
words("日本語", "ja")


def train() -> None:
    """There is no model to train, only a digest of the words that each code point gives among others."""
    digest = hashlib.sha256()
    for c in map(chr, (*range(0xD800), *range(0xE000, 0x110000))):
        digest.update("|".join([*words(f"{c}{c}ーー日本{c}語 a{c}a 1{c}1 กิน{c}ข้าว", "en"), ""]).encode())
    (FILES / "icu-every-character.sha256").write_text(f"{digest.hexdigest()}\n")


def case(name: str, alphabet: Sequence[str], lang: str | None = None, keep_spaces: bool = True) -> Case:
    def encode(request: Row) -> Row:
        tokens, offsets, start = [], [], 0
        for word in words(request["text"], request.get("lang", lang or "en")):
            if word != "\n" and (keep_spaces or word.strip(" ")):
                tokens.append(word.replace(" ", "▁") if keep_spaces else word)
                offsets.append((start, start + len(word)))
            start += len(word)
        return {"tokens": tokens, "offsets": offsets, "word_ids": list(range(len(tokens)))}

    def decode(tokens: list[str]) -> str:
        return "".join(tokens).replace("▁", " ") if keep_spaces else " ".join(tokens)

    config = {"kind": "icu", "lang": lang, "keep_spaces": None if keep_spaces else False}
    requests = [{"text": text} for text in [*TEXTS, *SENTENCES]]
    codes = ("fi", "xx", "", "en_US", "en_US_POSIX", "EN-us-posix", "en-US-u-va-posix", "en_US_POSIX@a=b", "posix")
    requests += [{"text": "a.b c:d 1.5", "lang": code} for code in codes]
    return Case(name, config, encode, {"tokens": decode}, requests, alphabet)


def dictionary_case(name: str, signs: Sequence[str]) -> Case:
    """Random texts of the dictionary's words, whole and cut short, and of `signs`."""
    known = sorted(icu_data.dictionary(f"{name}dict"))
    draw = random.Random(name)
    whole = draw.sample(known, 6000) + draw.choices([word for word in known if len(word) <= 3], k=4000)
    cut = [word[: draw.randint(1, len(word))] for word in draw.sample(known, 2000)]
    made = case(f"icu-{name}", [*whole, *cut, *draw.choices(signs, k=6000)])
    return replace(made, requests=[{"text": text} for text in made.random_texts(24, seed=-1)])


def cases() -> Iterator[Case]:
    yield case("icu-words", RULES)
    yield case("icu-posix-no-spaces", RULES, "en_US_POSIX", keep_spaces=False)
    yield dictionary_case("cj", CJ_SIGNS)
    for name, script in SCRIPTS.items():
        suffixes = "ฯๆ" * 8 if name == "thai" else ""
        yield dictionary_case(name, [*icu.UnicodeSet(f"[:{script}:]"), *suffixes, *"a.\u200c\u200d"])
