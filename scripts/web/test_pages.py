"""Uses the playground and the API reference in Chromium, as a person would."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
import requests
from playwright.sync_api import Browser, Error, Locator, Page, Route, expect, sync_playwright

from scripts.web.conftest import ADMIN_KEY, API_KEY, serve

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


def encode_count(url: str, model: str, text: str) -> str:
    return f"{encode(url, model, text)['count']:,} tokens"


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
    page.get_by_label("Second model's language").fill("<b>x</b>")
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


def test_the_calls_that_it_shows_for_the_python_package_run(page: Page, locked_url: str) -> None:
    def printed() -> Any:
        settle(page)
        code = page.locator("#snippet").inner_text()
        assert code.startswith("import tokend") and API_KEY not in code
        env = os.environ | {"TOKEND_API_KEY": API_KEY}
        return ast.literal_eval(subprocess.check_output([sys.executable, "-c", code], env=env, text=True))

    page.goto(locked_url)
    page.get_by_label("API key").fill(API_KEY)
    page.keyboard.press("Enter")
    page.get_by_label("Text to tokenize").fill('It\'s a "mill" \\ 😀.\nThe river runs.')
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Add special tokens").uncheck()
    page.get_by_label("tokend package").check()
    expect(page.locator("#snippet")).to_contain_text("add_special_tokens=False")
    expect(page.locator(".token small")).to_have_text([str(number) for number in printed()["ids"]])
    page.get_by_label("Document").check()
    segments = printed()
    assert len(segments) == 2
    expect(page.locator(".token small")).to_have_text([str(number) for it in segments for number in it["ids"]])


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


def test_a_megabyte_is_counted_whole_and_its_changes_stay_small(page: Page, url: str) -> None:
    play(page, url, "bert-uncased", "The river and the mill. " * 37_500)
    expect(page.locator(".count")).to_have_text(encode_count(url, "bert-uncased", "The river and the mill. " * 37_500))
    assert set(page.locator("del").all_inner_texts()) == {"T"}
    assert len(page.locator("#mirror").inner_text()) + len(page.locator("#snippet").inner_text()) < 30_000


def test_a_mark_is_in_view_and_covers_whole_characters(page: Page, url: str) -> None:
    play(page, url, "bert-uncased", "the river\n" * 300 + "of")
    page.locator(".token").first.focus()
    page.keyboard.press("End")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("mark")).to_have_text("of")
    expect(page.locator("mark")).to_be_in_viewport()
    for character in ["👩‍👧", "بَ"]:
        play(page, url, "spm-unigram-bytes", character)
        for token in page.locator(".token").all():
            token.hover()
            expect(page.locator("mark")).to_have_text(character)


def test_the_list_follows_the_server_and_a_lazy_model_works(
    page: Page, pytestconfig: pytest.Config, tmp_path: Path
) -> None:
    models = tmp_path / "models"
    models.mkdir()
    (models / "a.toml").write_text('kind = "bert"\nvocab = "vocab.txt"\noptional = true')
    with serve(pytestconfig.getoption("bin"), tmp_path, TOKEND_ADMIN_KEY=ADMIN_KEY) as url:
        play(page, url, "a", "word")
        expect(page.locator(".result .error")).to_contain_text("vocab.txt")
        (models / "vocab.txt").write_text("[UNK]\n[CLS]\n[SEP]\nword\n")
        (models / "b.toml").write_text('kind = "moses"\nload = "lazy"')
        requests.post(f"{url}/v1/admin/reload", headers={"Authorization": f"Bearer {ADMIN_KEY}"}).raise_for_status()
        expect(page.locator(".piece")).to_have_text(["[CLS]", "word", "[SEP]"])
        page.locator("[name=model]").select_option("b")
        expect(page.locator(".piece")).to_have_text(["word"])


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda route: route.abort(), "does not answer"),
        (lambda route: route.fulfill(status=502, body="<html>Bad Gateway</html>"), "answered with status 502"),
        (lambda route: None, "has not answered in 10 seconds"),
    ],
)
def test_results_are_stale_until_the_server_is_back(page: Page, url: str, answer: Any, words: str) -> None:
    play(page, url, "moses", "old")
    page.route("**/v1/**", answer)
    page.get_by_label("Text to tokenize").fill("new")
    expect(page.locator("#notice")).to_contain_text(words)
    expect(page.locator(".stale .piece")).to_have_text(["old"])
    page.unroute_all(behavior="ignoreErrors")
    expect(page.locator("#results:not(.stale) .piece")).to_have_text(["new"])
    expect(page.locator("#notice")).to_be_hidden()


def test_each_translation_model_has_its_languages_and_its_side(page: Page, url: str) -> None:
    play(page, url, "pkg-nllb", "the river. the mill")
    page.get_by_label("Compare with").select_option("pkg-marian")
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Language", exact=True).fill("eng_Latn")
    page.get_by_label("Target language", exact=True).fill("zho_Hans")
    page.get_by_label("Its target language").fill("fra")
    expect(page.get_by_text("The decoder must start with zho_Hans.")).to_be_visible()
    expect(page.get_by_role("region", name="pkg-marian").locator(".piece").first).to_have_text(">>fra<<")
    expect(page.get_by_text("Decoded, unchanged")).to_have_count(2)
    page.get_by_label("Document").check()
    page.get_by_label("Text to tokenize").fill("The river. The mill")
    expect(page.locator(".segment")).to_have_count(4)
    expect(page.get_by_text("Decoded, unchanged")).to_have_count(2)
    page.locator("[name=side]").select_option("target")
    expect(page.get_by_role("region", name="pkg-nllb").locator(".piece").first).to_have_text("zho_Hans")


def test_a_page_shows_what_the_model_sees_and_what_comes_back(page: Page, url: str) -> None:
    play(page, url, "spm-unigram-bytes", "<p>A &amp; <code>b</code>.</p><p>Hi {name}</p>")
    page.get_by_label("Document").check()
    page.locator("[name=format]").select_option(label="HTML")
    expect(page.locator(".seen bdi")).to_have_text(["A & XYZ101.", "Hi XYZ101"])
    expect(page.locator(".back bdi")).to_have_text(["A &amp; <code>b</code>.", "Hi {name}"])
    expect(page.locator(".protected bdi")).to_have_text(["<code>b</code>", "{name}"])


def test_a_reload_and_a_link_keep_the_controls(page: Page, url: str) -> None:
    play(page, url, "bert-uncased", "the & river #")
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Add special tokens").uncheck()
    page.locator("#link").click()
    expect(page.locator("#link")).to_have_text("Copied")
    link, wanted = (
        page.evaluate("navigator.clipboard.readText()"),
        encode(url, "bert-uncased", "the & river #")["tokens"][1:-1],
    )
    assert link.startswith(f"{url}/#")
    page.reload()
    expect(page.locator(".piece")).to_have_text(wanted)
    play(page, url, "moses", "other")
    page.goto(link)
    expect(page.locator(".piece")).to_have_text(wanted)


def test_a_refused_copy_says_so_and_a_redraw_keeps_the_focus(page: Page, url: str) -> None:
    play(page, url, "moses", "one two")
    page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject() }")
    page.locator("#copy").click()
    expect(page.locator("#copy")).to_have_text("The browser refused to copy")
    page.locator(".token").last.focus()
    page.locator("#controls").dispatch_event("input")
    settle(page)
    expect(page.locator(".token").last).to_be_focused()


def test_the_reference_shows_the_key_that_each_call_needs(page: Page, locked_url: str) -> None:
    page.goto(f"{locked_url}/docs/")
    for route, keys in [("/v1/encode", ["API"]), ("/v1/admin/reload", ["ADMIN"]), ("/healthz", [])]:
        call = page.locator("pre", has_text=f"{route}'").inner_text()
        assert re.findall(r"TOKEND_(\w+)_KEY", call) == keys


def test_the_reference_tells_the_errors_of_a_request_from_those_of_an_item(page: Page, url: str) -> None:
    page.goto(f"{url}/docs")
    for route, title in [("decode", "Errors of the request"), ("batch_decode", "Errors of an item")]:
        expect(page.locator(f"#{route} details", has_text="id_out_of_range").locator("summary")).to_contain_text(title)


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
