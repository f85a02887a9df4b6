import re

import pytest
from playwright.sync_api import expect

import tagweave as tw
from helpers import POSTS, post

pytestmark = pytest.mark.slow


class Visitor:
    """Someone at the page, under a name that no other test uses."""

    def __init__(self, page, server, user):
        self.page, self.server, self.user = page, server, user
        self.title, self.address = page.get_by_label("Title"), page.get_by_label("Address")
        self.tag, self.private = page.get_by_role("combobox"), page.get_by_label("Private")
        self.chosen, self.status = page.locator(".chosen button"), page.get_by_role("status")
        self.suggested = page.locator("#suggestions button")
        page.goto(server.url)
        page.get_by_label("User").fill(user)

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).first.click()

    def write(self, title, tags):
        self.title.fill(title)
        self.tag.fill(tags)
        self.click("Save")

    def posts(self):
        listed = self.server.listed("posts", user=self.user)
        return sorted((row.get("title"), row["tags"], row["private"]) for row in listed)

    def hold(self, method, path):
        """Keeps these requests waiting, and gives the list that they are put in."""
        held = []

        def handle(route):
            held.append(route) if route.request.method == method else route.fallback()

        self.page.route(f"**/{path}", handle)
        return held

    def wait_for(self, held):
        for _ in range(400):
            if held:
                return held.pop(0)
            self.page.wait_for_timeout(50)
        raise AssertionError("the page made no such request")


@pytest.fixture
def me(page, server, request):
    return Visitor(page, server, request.node.name)


def test_typing_choosing_and_saving(me, page, server):
    markup = "<img src=x onerror=alert(1)>"
    me.title.fill("owl")
    expect(me.suggested.first).to_have_text("c")
    me.suggested.first.click()
    expect(me.chosen).to_have_text(["c"])
    expect(me.suggested.get_by_text("c", exact=True)).to_have_count(0)
    me.tag.fill(markup)
    page.keyboard.press("Enter")
    me.chosen.first.click()
    expect(me.chosen).to_have_text([markup])

    me.private.check()
    me.click("Save")
    expect(me.status).to_have_text("Saved.")
    expect(me.suggested.first).to_have_text(markup)
    expect(page.locator("img")).to_have_count(0)
    assert markup not in server.tags(user="bob")
    me.title.fill("the next post")
    expect(me.status).to_be_empty()


def test_a_typo_can_be_edited_and_a_save_undone(me):
    me.write("Bred", "baking")
    me.click("Edit")
    expect(me.title).to_have_value("Bred")
    me.title.fill("Bread")
    me.address.fill("loaf")
    me.click("Save")
    expect(me.status).to_have_text("Saved.")
    assert me.posts() == [("Bread", ["baking"], False)]
    me.click("Undo")
    expect(me.status).to_have_text("Undone.")
    assert me.posts() == [("Bred", ["baking"], False)]

    me.write("Bred", "another")
    expect(me.status).to_have_text("Saved.")
    assert len(me.posts()) == 2
    me.click("Undo")
    expect(me.status).to_have_text("Undone.")
    assert me.posts() == [("Bred", ["baking"], False)]


def test_a_saved_address_loads_its_post_and_loses_nothing(me, server):
    server.save(post(me.user, "4", "old", 5, title="Diary", description="Dear", private=True))
    me.address.fill("4")
    expect(me.title).to_have_value("Diary")
    me.address.fill("42")
    expect(me.title).to_have_value("")
    expect(me.chosen).to_have_count(0)
    me.address.fill("4")
    expect(me.chosen).to_have_text(["old"])
    expect(me.private).to_be_checked()
    me.tag.fill("new")
    me.click("Save")
    expect(me.status).to_have_text("Saved.")
    assert me.posts() == [("Diary", ["old", "new"], True)]
    assert server.listed("posts", user=me.user)[0]["description"] == "Dear"

    me.click("Edit")
    me.click("Delete")
    expect(me.status).to_have_text("Deleted.")
    assert me.posts() == []


def test_saving_before_the_address_has_loaded_wipes_nothing(me, server):
    server.save(post(me.user, "r9", "old", title="Diary", private=True))
    me.hold("POST", "v1/suggest")
    me.address.fill("r9")
    me.write("", "hasty")
    expect(me.status).to_contain_text("saved before")
    assert me.posts() == [("Diary", ["old"], True)]


def test_commas_separate_tags_and_a_start_is_completed(me, page):
    page.set_viewport_size({"width": 340, "height": 700})
    me.tag.press_sequentially("cooking, pasta,categ")
    expect(page.get_by_role("option")).to_have_text(["category_theory"])
    long_tag, short_tag = (
        me.suggested.get_by_text(tag, exact=True).bounding_box() for tag in ("category_theory", "a")
    )
    assert long_tag["height"] == short_tag["height"]
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(me.chosen).to_have_text(["cooking", "pasta", "category_theory"])
    page.keyboard.press("Backspace")
    expect(me.chosen).to_have_text(["cooking", "pasta"])


def test_a_slow_save_shows_itself_and_keeps_what_is_typed_meanwhile(me):
    held = me.hold("POST", "v1/posts")
    me.write("First", "x")
    expect(me.status).to_have_text("Saving…")
    me.title.fill("Second")
    me.wait_for(held).continue_()
    expect(me.status).to_have_text("Saved.")
    expect(me.title).to_have_value("Second")
    assert me.posts() == [("First", ["x"], False)]


def test_a_double_click_saves_once(me, page):
    me.title.fill("Once")
    me.tag.fill("x")
    page.get_by_role("button", name="Save").dblclick()
    expect(me.status).to_have_text("Saved.")
    me.click("Save")
    expect(me.status).to_have_text("Saved.")
    assert me.posts() == [("Once", ["x"], False)]


def test_a_failed_save_says_why_and_gives_the_post_back(me):
    me.write("Too long", "x" * 1001)
    expect(me.status).to_have_text(re.compile(r"^A tag .* at most 1000 characters\.$"))
    me.chosen.first.click()
    held = me.hold("POST", "v1/posts")
    me.write("Unlucky", "x")
    me.wait_for(held).abort()
    expect(me.status).to_contain_text("The server cannot be reached")
    expect(me.title).to_have_value("Unlucky")
    expect(me.chosen).to_have_text(["x"])


@pytest.mark.parametrize("user", [None, "harold"])
def test_one_persons_collection_behind_a_token(page, serve, tmp_path, user):
    tw.train([{**row, "user": user} for row in POSTS], "popular").save(tmp_path / "model.tw")
    page.goto(serve(tmp_path / "model.tw", token="sesame").url)
    expect(page.get_by_role("alert")).to_have_text("The token is missing or wrong.")
    late = []
    page.route("**/healthz", lambda route: late.append(route), times=1)
    with page.expect_request("**/healthz"):
        page.get_by_label("Token").fill("sesam")
    page.wait_for_timeout(100)
    page.get_by_label("Token").fill("sesame")
    page.locator("#suggestions button").first.click()
    with page.expect_response(lambda response: response.status == 401):
        late[0].continue_()
    if user:
        expect(page.get_by_label("User")).to_have_value(user)
    else:
        expect(page.get_by_label("User")).to_be_hidden()
    expect(page.get_by_role("alert")).to_be_hidden()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#health")).to_have_text("4 posts")


def test_the_openapi_page_needs_nothing_from_outside(page, server):
    page.goto(f"{server.url}/docs")
    expect(page.get_by_text("/v1/suggest-batch")).to_be_visible()
