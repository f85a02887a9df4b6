import csv

import attrs
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import tagweave as tw
from helpers import POSTS, post, write_jsonl
from tagweave_plugins.formats.writers import write

awkward = st.sampled_from(["=1+1", "'=x", "-", "a, b", "a b", "1.0", "NA", "1E+11", "[1]", "user"])
names = awkward | st.text("ab é'\"=@,;|\t\r\n\0\\🍺", min_size=1, max_size=5).filter(str.strip)
posts = st.fixed_dictionaries(
    {
        "user": names,
        "resource": names,
        "tags": st.lists(names, min_size=1, max_size=3),
        "time": st.none() | st.integers(-(10**9), 4 * 10**9) | st.just(1_700_000_000.25),
        "private": st.booleans(),
        "title": st.none() | names,
        "=extra": st.none() | names,
    }
)


@pytest.mark.parametrize("suffix", ["jsonl", "jsonl.gz", "csv", "tsv", "csv.gz", "parquet"])
@given(st.lists(posts, min_size=1, max_size=4))
@example([{"resource": "1.0", "tags": ["machine learning"], "url": "http://a", "id": "7"}])
def test_what_is_written_reads_back_the_same(tmp_path_factory, suffix, records):
    data, path = tw.read(records), tmp_path_factory.getbasetemp() / f"written.{suffix}"
    write(data.to_frame(), path)
    pd.testing.assert_frame_equal(tw.read(path).to_frame(), data.to_frame())


def test_no_cell_is_a_formula(cli, tmp_path):
    path = write_jsonl(
        tmp_path / "a.jsonl", [post("@u", "+r", "=a -b", title="\t=T", **{"-x": "-1"})]
    )
    cli("convert", path, "-o", tmp_path / "a.csv")
    lines = (tmp_path / "a.csv").read_text("utf-8-sig").splitlines()
    assert not [
        cell for row in csv.reader(lines) for cell in row if cell.startswith(tuple("=+-@\t"))
    ]


def test_private_posts_make_a_private_file(cli, tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [post("u", "r", "a", private=True)])
    cli("convert", path, "-o", tmp_path / "a.csv")
    assert (tmp_path / "a.csv").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(("name", "message"), [("a.xlsx", "must end in"), ("a.jsonl", "the input")])
def test_a_refused_output_writes_nothing(cli, tmp_path, name, message):
    path = write_jsonl(tmp_path / "a.jsonl", POSTS)
    assert message in cli("convert", path, "-o", tmp_path / name, status=2).stderr
    assert list(tmp_path.iterdir()) == [path]


def test_a_plugin_s_writer_is_chosen_by_its_suffix(cli, tmp_path, fresh_registry):
    @tw.register
    @attrs.frozen
    class Resources:
        suffixes = (".ids.csv",)

        def write(self, rows, file):
            file.write(" ".join(rows["resource"]).encode())

    path = write_jsonl(tmp_path / "a.jsonl", [post("u", "r", "a"), post("u", "s", "a")])
    cli("convert", path, "-o", tmp_path / "a.ids.csv")
    assert (tmp_path / "a.ids.csv").read_text() == "r s"
