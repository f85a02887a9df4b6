from datetime import datetime
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pytest

import tagweave as tw

ENGINES = {"xlsx": "openpyxl", "ods": "odf"}
POSTS = [
    ["My links", None, None, None, None],
    ["User", "Item", "Tags", "Created", "Private"],
    ["zoë", 7, "a b, c", datetime(2024, 2, 3, 9, 30), True],
    [None] * 5,
    ["bo", "007", 2020, "25/03/2024", False],
]


@pytest.fixture
def workbook(tmp_path):
    def save(suffix="xlsx", **sheets):
        with pd.ExcelWriter(path := tmp_path / f"book.{suffix}", ENGINES[suffix]) as book:
            for name, rows in sheets.items():
                pd.DataFrame(rows).to_excel(book, sheet_name=name, header=False, index=False)
        return path

    return save


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_the_sheet_with_tags_is_read(workbook, rows, suffix):
    posts = rows(workbook(suffix, About=[["Name", "Date"]], Posts=POSTS))
    assert [list(post.values()) for post in posts] == [
        ["zoë", "7", ["a b", "c"], "2024-02-03T09:30:00", True],
        ["bo", "007", ["2020"], "2024-03-25T00:00:00", False],
    ]


def test_several_sheets_need_a_choice(workbook, cli):
    path = workbook(Ada=POSTS[:3], Bo=POSTS)
    assert "--sheet" in cli("stats", path, status=2).stderr
    assert "did you mean 'Ada'" in cli("stats", path, "--sheet", "ada", status=2).stderr
    assert len(tw.read(path, sheet="Bo")) == 2


def test_a_long_number_is_a_rounded_id(workbook):
    with pytest.raises(tw.DataError, match="row 2: a spreadsheet has rounded"):
        tw.read(workbook(Posts=[["user", "item", "tags"], [1234567890123456789, 1, "a"]]))


def test_text_with_the_name_of_a_workbook(saved):
    assert len(tw.read(saved("item\ttags\n1,\ta\n", "export.xls"))) == 1


def test_merged_cells_and_errors_publish_nothing(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    for row in (
        ["item", "tags", "private"],
        [1, "a", "yes"],
        [2, "b"],
        [3, "#N/A"],
        [4, "c", "#REF!"],
    ):
        book.active.append(row)
    book.active.merge_cells("C2:C3")
    book.save(path)
    with pytest.raises(tw.DataError, match="row 5: private must be"):
        tw.read(path)
    assert tw.read(path, skip_bad_rows=True).private.tolist() == [True, True]


def test_merged_cells_that_cannot_be_read(tmp_path):
    frame = pd.DataFrame({"private": "yes", "item": [1, 2], "tags": "a"})
    frame.set_index(["private", "item"]).to_excel(tmp_path / "book.ods", engine="odf")
    with pytest.raises(tw.DataError, match="unmerge"):
        tw.read(tmp_path / "book.ods")


def test_a_stray_cell_far_out_is_refused_but_an_empty_one_is_not(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    for row in POSTS:
        book.active.append(row)
    book.active["XFD400"].number_format = "0.0"
    book.save(path)
    assert len(tw.read(path)) == 2
    book.active["XFD400"] = "x"
    book.save(path)
    with pytest.raises(tw.DataError, match="reaches row 400 and column 16,384"):
        tw.read(path)


def test_a_stray_cell_in_open_document(workbook, tmp_path):
    far = (
        b'<table:table-row table:number-rows-repeated="5000"><table:table-cell/></table:table-row>'
        b'<table:table-row><table:table-cell table:number-columns-repeated="1023"/>'
        b'<table:table-cell office:value-type="float" office:value="1"/></table:table-row>'
    )
    with ZipFile(workbook("ods", Posts=POSTS)) as old, ZipFile(tmp_path / "far.ods", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</table:table>", far + b"</table:table>"))
    with pytest.raises(tw.DataError, match="reaches row 5,006 and column 1,024"):
        tw.read(tmp_path / "far.ods")
