"""The review page in a real browser, served by the real command."""

import re
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

import tagweave as tw
from helpers import write_jsonl

pytestmark = pytest.mark.slow


@pytest.fixture
def review():
    """Starts `tagweave tag --review`, and gives its process and the page's address."""
    with ExitStack() as stack:

        def start(*arguments):
            program = [sys.executable, "-c", "from tagweave.cli.app import main; main()"]
            command = [*program, "tag", *arguments, "--review"]
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            process = stack.enter_context(subprocess.Popen(command, text=True, **pipes))
            stack.callback(process.kill)
            for line in process.stderr:
                if found := re.search(r"http://\S+", line):
                    return process, found[0]
            pytest.fail("the review did not start")

        yield start


def decided(page, count, view="items"):
    expect(page.locator(f"#show-{view} span")).to_contain_text(f"{count} / ")


def tags_by_title(path):
    rows = tw.read_items(path).rows
    return dict(zip(rows["title"], rows["tags"], strict=True))


def test_a_whole_review_by_keyboard(page, review, source, tag):
    process, address = review(source, "--in-place")
    page.goto(address)
    title, keys = page.locator("#title"), page.keyboard
    decided(page, 0)
    first, best = title.inner_text(), page.locator("#proposals .name").first.inner_text()
    expect(page.locator("#proposals .why").first).not_to_be_empty()
    keys.press("Enter")
    decided(page, 1)

    second = title.inner_text()
    keys.press("r")
    decided(page, 2)
    keys.press("u")
    expect(title).to_have_text(second)
    keys.press("1")
    keys.type("tcyc")
    expect(page.get_by_role("option")).to_have_text(["cycling"])
    for key in "ArrowDown", "Enter":
        keys.press(key)
    keys.type("rare, just mine")
    for key in "Enter", "Enter":
        keys.press(key)
    decided(page, 2)

    third = title.inner_text()
    keys.press("r")
    decided(page, 3)
    page.reload()
    decided(page, 3)
    keys.press("a")
    page.get_by_label("Lowest score").fill("0.5")
    expect(page.locator("#bulk-count")).to_contain_text("5 of the undecided")
    keys.press("Enter")
    decided(page, 8)
    page.get_by_role("button", name="Save and finish").click()

    assert "Changed 1 file" in process.communicate(timeout=60)[0]
    tags = tags_by_title(source)
    assert (tags[first], tags[second], tags[third]) == (
        [best],
        ["cycling", "rare", "just mine"],
        [],
    )
    assert tag(source)["unconfirmed"] == 5


def test_a_collection_without_tags_starts_from_a_vocabulary_and_new_tags(page, review, tmp_path):
    titles = ["Sourdough baking", "Sourdough starters, explained"]
    rows = [{"resource": title, "title": title, "tags": []} for title in titles]
    source = write_jsonl(tmp_path / "links.jsonl", rows)
    (vocabulary := tmp_path / "tags.csv").write_text("tag\nbaking\nchess\n")
    copy = tmp_path / "copy.jsonl"
    process, address = review(source, "--vocabulary", vocabulary, "--new-tags", "-o", copy)
    page.goto(address)
    sourdough = page.locator("#proposals li", has=page.get_by_text("sourdough", exact=True))
    expect(sourdough.locator(".new")).to_be_visible()
    sourdough.get_by_role("checkbox").check()
    page.keyboard.press("Enter")
    decided(page, 1)
    expect(sourdough).to_be_visible()
    expect(sourdough.locator(".new")).to_have_count(0)
    page.get_by_role("button", name="Save and finish").click()
    process.communicate(timeout=60)
    assert tags_by_title(copy) == {titles[0]: ["baking", "sourdough"], titles[1]: []}


def test_markup_duplicates_a_narrow_screen_and_stopping(page, review, tmp_path, rows, tag):
    markup = "<img src=x onerror=alert(1)>" + "w" * 200
    rows = [*rows[:120], {"resource": "javascript:alert(1)", "title": markup, "tags": []}]
    rows[2]["tags"] = ["bird"]
    before = (source := write_jsonl(tmp_path / "links.jsonl", rows)).read_bytes()
    process, address = review(source, "--in-place")
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(address.partition("#")[0] + "state")

    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(address)
    expect(page.locator("#title")).to_have_text(markup)
    assert page.locator("#address").get_attribute("href") is None
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    page.get_by_role("button", name="Duplicate tags").click()
    expect(page.locator("#spellings .name")).to_have_text(["birds", "bird"])
    page.get_by_role("button", name="Use this name").click()
    page.keyboard.press("Enter")
    decided(page, 1, "groups")

    process.send_signal(signal.SIGINT)
    assert "decisions are kept" in process.communicate(timeout=60)[1]
    assert source.read_bytes() == before
    page.keyboard.press("u")
    expect(page.locator("#status")).to_contain_text("cannot be reached")
    tag(source, "--in-place", "--precision", 1)
    assert tw.read(source).labels.tolist() == ["baking", "bird", "chess", "cycling"]
