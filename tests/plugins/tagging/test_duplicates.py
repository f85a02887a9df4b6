import json

import tagweave as tw
from helpers import write_jsonl
from tagweave_plugins.tagging.duplicates import duplicate_groups


def groups_of(rows):
    posts = tw.read(
        [row | {"resource": row.get("resource", f"r{n}")} for n, row in enumerate(rows)]
    )
    return [posts.labels[group].tolist() for group in duplicate_groups(posts)]


def test_near_copies_are_grouped_with_the_most_used_first():
    tags = [
        "monads",
        "monad",
        "monad",
        "OS_X",
        "osx",
        "osx",
        "osx",
        "recusion",
        "recursion",
        "C",
        "C++",
        "java",
        "javascript",
    ]
    expected = [["osx", "OS_X"], ["monad", "monads"], ["recursion", "recusion"]]
    assert groups_of([{"tags": [tag]} for tag in tags]) == expected


def test_an_abbreviation_is_a_duplicate_only_if_it_is_used_alike():
    uses = {
        "javascript": "closures in the browser",
        "js": "browser closures explained",
        "java": "closures in the browser",
        "frp": "signals and behaviours",
        "functional reactive programming": "behaviours over signals",
        "ml": "functors and modules",
        "machine learning": "gradient descent",
    }
    rows = [{"tags": [tag], "title": title} for tag, title in uses.items()] * 3
    expected = [["frp", "functional reactive programming"], ["javascript", "js"]]
    assert list(map(sorted, groups_of(rows))) == expected


def test_tags_that_people_use_in_place_of_each_other_are_synonyms():
    uses = {"ann": ["film", "watch"], "bob": ["movie", "watch"]}
    rows = [
        {"user": user, "resource": f"r{number}", "tags": tags}
        for user, tags in uses.items()
        for number in range(25)
    ]
    assert groups_of(rows) == [["film", "movie"]]


def test_the_groups_become_a_vocabulary_that_renames_the_source(cli, tmp_path):
    tags = [["monad", "=sum"], ["monads", "monad"], ["monad"], ["=sums"], ["=sum"]]
    rows = [{"resource": f"r{number}", "tags": each} for number, each in enumerate(tags)]
    source, vocabulary = write_jsonl(tmp_path / "a.jsonl", rows), tmp_path / "vocabulary.csv"
    groups = json.loads(cli("tags", source, "--duplicates", "--json").stdout)
    assert groups == {"groups": [["monad", "monads"], ["=sum", "=sums"]]}
    assert "3  monad  ←  monads (1)" in cli("tags", source, "--duplicates").stdout

    cli("tags", source, "--duplicates", "-o", vocabulary)
    cli("tag", source, "--vocabulary", vocabulary, "--in-place")
    counts = json.loads(cli("tags", source, "--json").stdout)
    assert counts == {"tags": [{"tag": "=sum", "posts": 3}, {"tag": "monad", "posts": 3}]}
    assert "No duplicates" in cli("tags", source, "--duplicates").stderr


def test_the_delicious_export(shared):
    posts = tw.read(shared / "formats/bookmarks/delicious-2017-07-14.html")
    groups = [set(map(tw.tag_key, posts.labels[group])) for group in duplicate_groups(posts)]
    for same in {"monad", "monads"}, {"os_x", "osx"}, {"recusion", "recursion"}:
        assert any(same <= group for group in groups)
    for different in {"c", "c++"}, {"java", "javascript"}:
        assert not any(different <= group for group in groups)
