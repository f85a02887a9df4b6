import gzip

import pytest

import tagweave as tw

LINE = b'{"user": "u", "resource": 12345678901234567, "tags": ["a"]}\n'


def test_plain_and_gzipped(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(b"\n" + LINE)
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(LINE))
    for name in "a.jsonl", "a.jsonl.gz":
        assert tw.read(tmp_path / name).resources.names.tolist() == ["12345678901234567"]


@pytest.mark.parametrize("line", [b'{"user": ', b"[1]"])
def test_a_broken_line_is_named(tmp_path, line):
    (tmp_path / "a.jsonl").write_bytes(LINE + b"\n" + line)
    with pytest.raises(tw.DataError, match=r"a.jsonl, line 3: not .*JSON"):
        tw.read(tmp_path / "a.jsonl")


def test_a_truncated_gzip(tmp_path):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(LINE * 9)[:-12])
    with pytest.raises(tw.DataError, match=r"a.jsonl.gz is damaged"):
        tw.read(tmp_path / "a.jsonl.gz")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '{"URL": "r", "Keywords": "a, b"}\n{"resource": "s"}\n'),
        ("a.jsonl", '[\n{"url": "r", "tags": ["a", "b"]}]'),
        ("export", '{"count": 1, "results": [{"url": "r", "tag_names": ["a", "b"]}]}'),
        ("links", '[{"url": "r", "tags": ["a", "b"], "title": "", "description": ""}]'),
        ("a.json", '{"tags": [{"name": "a"}], "links": [{"url": "r", "tags": ["a", "b"]}]}'),
        ("a.json", '{"url": "r", "tags": ["a", "b"], "comments": [{"label": "c"}]}'),
        ("a.json", '{\n"url": "r",\n"tags": ["a", "b"]\n}'),
    ],
)
def test_json_is_known_by_its_content(saved, rows, name, text):
    (post,) = rows(saved(text, name, "utf-16"))
    assert (post["resource"], post["tags"]) == ("r", ["a", "b"])


def test_a_broken_document_is_named(saved):
    with pytest.raises(tw.DataError, match="line 2: not valid JSON"):
        tw.read(saved('[{"url": "r"},\n{]', "a.json"))


def test_deep_nesting(saved):
    with pytest.raises(tw.DataError, match="line 1: x is nested too deeply"):
        tw.read(saved(f'{{"tags": ["a"], "x": {"[" * 1000}{"]" * 1000}}}', "a.jsonl"))


def test_the_limit_on_fields(saved):
    with pytest.raises(tw.DataError, match="limit of 500"):
        tw.read(saved("".join(f'{{"f{n}": 1}}\n' for n in range(501)), "a.jsonl"))
