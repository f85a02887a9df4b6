import pytest

import tagweave as tw
from helpers import write_jsonl
from tagweave_plugins.tagging.collection import Collection
from tagweave_plugins.tagging.outputs import Output
from tagweave_plugins.tagging.record import Record, record_folder
from tagweave_plugins.tagging.review.session import Session
from tagweave_plugins.tagging.tagger import Tagger


def session_of(source, **reading):
    (folder := record_folder(source)).mkdir(exist_ok=True)
    collection = Collection.read(source, reading, Record.load(folder), tw.TagVocabulary())
    unwritable = Output.of(collection, None, in_place=True).unwritable
    tagger = Tagger.of(collection, tw.resolve("recommender", "content_knn"), unwritable, False)
    return Session.of(tagger, folder, 0.8, everything=False)


def place_of(session, number):
    return [item.key[1].rpartition("/")[2] for item in session.queue].index(str(number))


def proposed(session, number):
    return [proposal["tag"] for proposal in session.item(place_of(session, number))["proposals"]]


def test_what_is_accepted_teaches_the_rest_at_once_until_it_is_undone(tmp_path, rows):
    rows[120]["title"], rows[121]["title"] = "quince jelly pectin", "pectin for quince"
    session = session_of(write_jsonl(tmp_path / "links.jsonl", rows))
    assert "preserves" not in proposed(session, 121)
    session.decide(place_of(session, 120), ["preserves"], [])
    assert proposed(session, 121)[0] == "preserves"
    assert session.completions(place_of(session, 125), "pre") == ["preserves"]
    session.undo()
    assert "preserves" not in proposed(session, 121)


def test_decisions_outlast_the_process_and_a_later_run_writes_them(source, tag):
    session = session_of(source)
    session.decide(place_of(session, 120), ["mine"], ["baking"])
    session.decide(place_of(session, 121), [], ["cycling"])
    assert session_of(source).progress()["items"] == {"total": 8, "done": 2}
    tag(source, "--in-place")
    assert tw.read_items(source).rows["tags"].tolist()[120:123] == [["mine"], [], ["birds"]]


def test_earlier_guesses_can_be_confirmed_or_taken_out(source, tag):
    tag(source, "--in-place")
    session = session_of(source)
    assert session.item(place_of(session, 120))["proposals"][0]["ticked"]
    session.decide(place_of(session, 120), ["baking"], [])
    session.decide(place_of(session, 121), [], ["cycling"])
    tag(source, "--in-place")
    assert tw.read_items(source).rows["tags"].tolist()[120:122] == [["baking"], []]
    after = tag(source)
    assert (after["unconfirmed"], after["rejected"]) == (6, 1)
    tag(source, "--undo")
    assert tag(source)["unconfirmed"] == 7


def test_a_second_decision_about_an_item_replaces_the_first(source, tag):
    session = session_of(source)
    session.accept_from(0.1)
    session.decide(place_of(session, 120), ["one", "two"], ["baking"])
    session.decide(place_of(session, 120), ["two"], ["one"])
    tag(source, "--in-place")
    assert tw.read_items(source).rows["tags"][120] == ["two"]
    assert tag(source)["unconfirmed"] == 7


def test_tags_that_were_kept_apart_are_not_asked_about_again(tmp_path, rows, tag):
    rows[2]["tags"] = ["bird"]
    session = session_of(source := write_jsonl(tmp_path / "links.jsonl", rows))
    session.merge(0, None, [])
    tag(source, "--in-place")
    assert session_of(source).group(None) is None
    assert tw.read_items(source).rows["tags"][2] == ["bird"]


def test_a_typed_tag_that_the_format_cannot_hold_is_refused(tmp_path, rows):
    lines = [f"{row['resource']},{row['title']},{' '.join(row['tags'])}\n" for row in rows]
    (source := tmp_path / "links.csv").write_text("url,title,tags\n" + "".join(lines))
    session = session_of(source, tag_separator=" ")
    with pytest.raises(tw.DataError, match="cannot hold the tag 'two words'"):
        session.decide(0, ["two words"], [])
    assert session.progress()["items"]["done"] == 0
