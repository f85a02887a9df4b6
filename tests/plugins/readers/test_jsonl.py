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
