import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import tagweave as tw
from helpers import POSTS

expect.set_options(timeout=20_000)
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_QUIET)


@pytest.fixture
def page(browser):
    """A tab, in which no script may fail and nothing may be asked of another host."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.route(
        lambda url: not url.startswith("http://127.0.0.1:"),
        lambda route: faults.append(route.request.url) or route.abort(),
    )
    yield page
    page.close()
    assert faults == []


def test_typing_choosing_and_saving(page, server):
    markup = "<img src=x onerror=alert(1)>"
    page.goto(server.url)
    suggested, chosen = page.locator("#suggestions button"), page.locator("#chosen button")
    page.get_by_label("User").fill("visitor")
    page.get_by_label("Title").fill("owl")
    expect(suggested.first).to_have_text("c")
    expect(page.locator("#suggestions li").first).to_contain_text("word_tags")

    suggested.first.click()
    expect(chosen).to_have_text(["c"])
    expect(suggested.get_by_text("c", exact=True)).to_have_count(0)
    page.get_by_label("Tags").fill(markup)
    page.keyboard.press("Enter")
    chosen.first.click()
    expect(chosen).to_have_text([markup])

    page.get_by_label("Private").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_have_text("Saved.")
    expect(page.locator("#suggestions li").first).to_have_text(f"{markup}personal 100%")
    expect(page.locator("img")).to_have_count(0)
    assert markup not in server.tags(user="bob")


def test_the_page_asks_for_a_token_and_for_no_user_where_there_are_none(page, serve, tmp_path):
    tw.train([{**row, "user": None} for row in POSTS], "popular").save(tmp_path / "model.tw")
    page.goto(serve(tmp_path / "model.tw", token="sesame").url)
    page.get_by_label("Token").fill("sesame")
    page.get_by_label("Title").fill("a note")
    page.locator("#suggestions button").first.click()
    expect(page.get_by_label("User")).to_be_hidden()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#health")).to_have_text("4 posts")


def test_the_openapi_page_needs_nothing_from_outside(page, server):
    page.goto(f"{server.url}/docs")
    expect(page.get_by_text("/v1/suggest-batch")).to_be_visible()
