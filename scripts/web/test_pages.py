"""Uses the playground and the API reference in Chromium, as a person would."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import pytest
import requests
from playwright.sync_api import Browser, Error, Locator, Page, Route, expect, sync_playwright

from scripts.web.conftest import API_KEY

MARKUP = """<img src=x onerror="document.title='hit'"><script>document.title='hit'</script> &amp; <b>b</b>"""

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(pytestconfig: pytest.Config) -> Iterator[Browser]:
    chromium = shutil.which(pytestconfig.getoption("chromium"))
    assert chromium, "install Chromium, or give its path as --chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    """Fails its test on a script's error, a breach of the policy, or a request to another host."""
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, faults = context.new_page(), list[str]()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: faults.append(line.text) if "Failed to load" not in line.text else None)
        page.on("request", lambda it: faults.append(it.url) if not it.url.startswith("http://127.0.0.1:") else None)
        yield page
        assert not faults


def settle(page: Page) -> None:
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")


def play(page: Page, url: str, model: str, text: str) -> None:
    page.goto(url)
    page.locator("[name=model]").select_option(model)
    page.get_by_label("Text to tokenize").fill(text)
    settle(page)


def encode(url: str, model: str, text: str) -> Any:
    return requests.post(f"{url}/v1/encode", json={"model": model, "text": text}).json()


def left_of(locator: Locator) -> float:
    box = locator.bounding_box()
    assert box
    return float(box["x"])


def test_it_shows_tokens_with_their_ids_and_count(page: Page, url: str) -> None:
    play(page, url, "bert-uncased", "The river runs")
    wanted = encode(url, "bert-uncased", "The river runs")
    expect(page.locator(".piece")).to_have_text(wanted["tokens"])
    expect(page.locator(".token small")).to_have_text([str(number) for number in wanted["ids"]])
    expect(page.locator(".count")).to_have_text(f"{wanted['count']} tokens")
    expect(page.locator(".added .piece")).to_have_text(["[CLS]", "[SEP]"])


def test_hovering_marks_the_place_of_a_token_after_emoji(page: Page, url: str) -> None:
    play(page, url, "bert-uncased", "👩‍👩‍👧 🦀 THE end")
    expect(page.locator(".unknown")).to_have_count(2)
    expect(page.locator(".alarm")).to_have_text("2 unknown")
    page.locator(".unknown").last.hover()
    expect(page.locator("mark")).to_have_text("🦀")
    page.locator(".piece").get_by_text("the", exact=True).hover()
    expect(page.locator("mark")).to_have_text("THE")
    page.locator("h1").hover()
    expect(page.locator("mark")).to_have_count(0)


def test_it_shows_what_the_round_trip_changed(page: Page, url: str) -> None:
    play(page, url, "bert-uncased", "The river and the Mill")
    expect(page.locator("del")).to_have_text(["T", "M"])
    expect(page.locator("ins")).to_have_text(["t", "m"])
    page.get_by_label("Text to tokenize").fill("the river")
    expect(page.get_by_text("Decoded, unchanged")).to_be_visible()


def test_characters_that_draw_nothing_are_named_and_an_emoji_stays_whole(page: Page, url: str) -> None:
    play(page, url, "icu-words", "a\u00a0b\u200bc👩‍👧")
    expect(page.locator(".piece")).to_have_text(["a", "‹U+00A0›", "b", "‹U+200B›", "c", "👩‍👧"])
    play(page, url, "bert-uncased", "a,a")
    expect(page.locator("ins")).to_have_text(["␣"])


def test_a_language_that_moses_does_not_list_is_pointed_out(page: Page, url: str) -> None:
    play(page, url, "moses", "l'eau")
    page.get_by_text("Options", exact=True).click()
    for code, notes in (("FR", 1), ("fr", 0)):
        page.get_by_label("Language", exact=True).fill(code)
        expect(page.get_by_text("is not among the languages")).to_have_count(notes)


def test_a_translation_model_decodes_with_its_source_side(page: Page, url: str) -> None:
    play(page, url, "pkg-marian-separate", "the river")
    expect(page.get_by_text("Decoded, unchanged")).to_be_visible()


def test_two_models_stand_side_by_side(page: Page, url: str) -> None:
    play(page, url, "spm-unigram", "It's raining")
    page.get_by_label("Compare with").select_option("moses")
    first, second = (page.get_by_role("region", name=name) for name in ("spm-unigram", "moses"))
    expect(first.locator(".piece")).to_have_text(encode(url, "spm-unigram", "It's raining")["tokens"])
    expect(second.locator(".piece")).to_have_text(encode(url, "moses", "It's raining")["tokens"])
    assert left_of(first) < left_of(second)


def test_a_document_shows_its_segments_and_protected_spans(page: Page, url: str) -> None:
    play(page, url, "spm-unigram-bytes", "Hello there. Write to a@example.com now.")
    page.get_by_label("Document").check()
    expect(page.locator(".segment h3")).to_have_text(["1. Hello there.", "2. Write to a@example.com now."])
    expect(page.locator(".protected")).to_have_text("XYZ101 stands for a@example.com")
    expect(page.get_by_text("Decoded, unchanged")).to_be_visible()
    page.locator(".segment").last.locator(".token", has_text="Z").hover()
    expect(page.locator("mark")).to_have_text("a@example.com")


def test_right_to_left_text_runs_from_the_right(page: Page, url: str) -> None:
    play(page, url, "bert-uncased", "שלום עולם")
    assert left_of(page.locator(".token").first) > left_of(page.locator(".token").last)
    page.locator(".token").first.focus()
    page.keyboard.press("ArrowLeft")
    expect(page.locator("mark")).to_have_text("שלום")
    assert left_of(page.locator("mark")) > 640


def test_a_keyboard_is_enough(page: Page, url: str) -> None:
    page.goto(url)
    expect(page.get_by_label("Text to tokenize")).to_be_focused()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("the, in")
    settle(page)
    for key in ("Tab", "Tab", "End", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator("mark")).to_have_text("in")
    for key in ("Tab", "ArrowRight", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()").startswith("import requests")


def test_markup_stays_text(page: Page, url: str) -> None:
    play(page, url, "spm-unigram-bytes", MARKUP)
    expect(page.locator(".decoded")).to_have_text(MARKUP)
    page.get_by_label("Document").check()
    expect(page.locator(".protected").first).to_contain_text("<img")
    page.get_by_label("Compare with").select_option("pkg-nllb")
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Language", exact=True).fill("<b>x</b>")
    expect(page.locator(".result .error")).to_contain_text("<b>x</b>")
    expect(page.locator("main :is(img, script, b)")).to_have_count(0)


def test_the_policy_stops_markup_that_a_script_writes(browser: Browser, url: str) -> None:
    with browser.new_page() as page:
        page.goto(url)
        with pytest.raises(Error, match="TrustedHTML"):
            page.evaluate("document.body.innerHTML = '<b>'")


def test_a_key_unlocks_it_and_the_calls_that_it_shows_run(page: Page, locked_url: str) -> None:
    page.goto(locked_url)
    expect(page.get_by_role("alert")).to_have_text("This server needs an API key.")
    for key, outcome in (("wrong", page.get_by_text("does not know this key")), (API_KEY, page.locator(".count"))):
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
        expect(outcome).to_be_visible()
    page.get_by_label("Text to tokenize").fill('It\'s "true" $HOME `id` \\ 🙂\nnull')
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Add special tokens").uncheck()
    settle(page)
    for client, program in (("curl", "sh"), ("Python", sys.executable)):
        page.get_by_label(client).check()
        code = page.locator("#snippet").inner_text()
        assert API_KEY not in code
        output = subprocess.check_output([program, "-c", code], env=os.environ | {"TOKEND_API_KEY": API_KEY}, text=True)
        answer = json.loads(output) if client == "curl" else ast.literal_eval(output)
        expect(page.locator(".token small")).to_have_text([str(number) for number in answer["ids"]])
    page.locator("[name=model]").select_option(label="broken (failed)")
    expect(page.locator(".result .error")).to_contain_text("missing.txt")


def test_a_slow_answer_does_not_replace_a_later_one(page: Page, url: str) -> None:
    play(page, url, "moses", "first")
    held: list[Route] = []
    page.route("**/v1/encode", lambda route: held.append(route), times=1)
    with page.expect_request("**/v1/encode"):
        page.get_by_label("Text to tokenize").fill("slow")
    with page.expect_event("requestfailed"):
        page.get_by_label("Text to tokenize").fill("last")
    settle(page)
    expect(page.locator(".piece")).to_have_text(["last"])


def test_a_long_text_is_counted_whole_and_drawn_in_part(page: Page, url: str) -> None:
    play(page, url, "bert-uncased", "The " * 5000)
    expect(page.locator(".count")).to_have_text("5,002 tokens")
    expect(page.locator(".token")).to_have_count(2000)


@pytest.mark.parametrize("path", ["/", "/docs"])
def test_it_fits_a_narrow_screen_and_follows_dark_mode(page: Page, url: str, path: str) -> None:
    page.set_viewport_size({"width": 320, "height": 640})
    if path == "/":
        play(page, url, "moses", "long" * 60)
        page.get_by_label("Compare with").select_option("spm-unigram-ascii-rules")
        page.get_by_text("Options", exact=True).click()
        settle(page)
    else:
        page.goto(url + path)
        expect(page.locator("#encode")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    red_of_page = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
    assert page.evaluate(red_of_page) > 200
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(red_of_page) < 50


def test_the_reference_shows_every_route_without_a_key(page: Page, locked_url: str) -> None:
    page.goto(f"{locked_url}/docs")
    paths = requests.get(f"{locked_url}/openapi.json").json()["paths"]
    expect(page.locator(".route")).to_have_count(len(paths))
    section = page.locator("#encode")
    expect(section.locator("dt", has_text=re.compile("^max_length"))).to_contain_text("integer")
    expect(section.locator("dt", has_text="offset_unit")).to_contain_text("utf16")
    expect(page.locator("#batch_encode dt", has_text="texts")).to_contain_text("list of TextOrItem, required")
    section.get_by_text("Errors").click()
    expect(section.get_by_text("fingerprint_mismatch")).to_be_visible()
    assert "undefined" not in page.locator("main").inner_text()
    assert page.evaluate("[...document.links].filter(a => a.hash && !document.querySelector(a.hash)).length") == 0
