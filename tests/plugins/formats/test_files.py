import bz2
import gzip
import shutil
import subprocess
import sys

import attrs
import pandas as pd
import pytest

import tagweave as tw
from tagweave.registry.entries import registry
from tagweave_plugins.formats.files import decode

TABLE = b"item,tags\n1,a\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["é", "größe", "€5", "don’t", "Atom™", "œuvre", "Þór", "\x1b[31m"])
def test_short_western_files_are_decoded(word, encoding):
    assert decode(f"tags\n{word}\n".encode(encoding)) == f"tags\n{word}\n"


def test_one_accent_at_the_end_of_a_long_file(saved):
    assert "é" in tw.read(saved(TABLE + b"1,a\n" * 20_000 + b"2,\xe9\n")).labels


@pytest.mark.parametrize(("suffix", "compress"), [("gz", gzip.compress), ("bz2", bz2.compress)])
def test_compressed(saved, suffix, compress):
    assert len(tw.read(saved(compress(TABLE), f"POSTS.CSV.{suffix}"))) == 1


@pytest.mark.parametrize("kind", ["zip", "gztar", None])
def test_parts_are_read_together(saved, tmp_path, kind):
    saved(TABLE, "export/part_000000.csv")
    saved(b"item,tags\n2,b\n,c\n", "export/part_000001.csv")
    for name in "annotations/part_000000.json", "README.txt", "__MACOSX/part_000000.csv":
        saved("[]", f"export/{name}")
    folder = tmp_path / "export"
    path = shutil.make_archive(folder, kind, folder) if kind else folder
    with pytest.raises(tw.DataError, match=r"part_000001.csv line 3: there is no resource"):
        tw.read(path)
    assert tw.read(path, skip_bad_rows=True).labels.tolist() == ["a", "b"]


def test_a_folder_with_only_an_archive(saved, tmp_path):
    shutil.make_archive(tmp_path / "download/a", "zip", saved(TABLE, "a/posts.csv").parent)
    assert len(tw.read(tmp_path / "download")) == 1


def test_a_folder_of_several_files_is_not_guessed_at(saved, tmp_path):
    saved(TABLE, "train.csv")
    assert len(tw.read(tmp_path)) == 1
    saved(TABLE, "test.csv")
    with pytest.raises(tw.DataError, match=r"2 files \(test.csv, train.csv\); name the one"):
        tw.read(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zip", b"PK", "damaged"),
        ("a.tgz", b"no", "damaged"),
        ("a.csv.gz", TABLE, "damaged"),
        ("a.parquet", b"PAR1 cut short", "damaged"),
        ("a.xlsx", b"PK\x03\x04", "save the sheet as CSV"),
        ("a.7z", b"7z", "unpack it"),
        ("a.png", bytes(range(256)), "no known format"),
        ("a.html", b"", "no posts"),
    ],
)
def test_what_cannot_be_read_says_why(saved, cli, name, content, message):
    (said,) = cli("stats", saved(content, name), status=2).stderr.splitlines()
    assert message in said


@pytest.mark.parametrize("content", [TABLE, bytes(range(256)), b""])
def test_the_wrong_format_is_a_message(saved, cli, content):
    for name in set(registry().names("reader")) - {"csv"}:
        cli("stats", saved(content), "--format", name, status=2)


def test_a_plugin_is_asked_before_the_general_readers(saved, fresh_registry):
    @tw.register
    @attrs.frozen
    class Zettel:
        def recognises(self, source):
            return source.path.name == "zettel.csv"

        def read(self, source):
            return pd.DataFrame({"resource": ["r"], "tags": [["own"]]})

    assert tw.read(saved(TABLE, "zettel.csv")).labels.tolist() == ["own"]


def test_json_lines_load_no_other_reader_s_parser(saved):
    path = saved('{"resource": "r", "tags": ["a"]}\n', "a.jsonl")
    program = "import sys, tagweave; tagweave.read(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program, path], text=True).split()
    own = {f"tagweave_plugins.formats.{name}" for name in ("markup", "delimited")}
    assert not {"bibtexparser", "pylatexenc", "pyarrow.csv", "pyarrow.parquet", *own} & set(loaded)
