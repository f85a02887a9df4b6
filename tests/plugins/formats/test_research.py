import shutil

import pytest

import tagweave as tw

WHEN = "2009-04-01T12:30:05"
EPOCH = 1_238_589_005


def picked(posts, *names):
    return [tuple(post[name] for name in names) for post in posts]


@pytest.mark.parametrize("suffix", ["dat", "csv"])
def test_movielens(saved, rows, tmp_path, suffix):
    files = {
        "tags.dat": f'1::7::"good", std::vector::{EPOCH}\n',
        "movies.dat": "7::Léon: A film (1994)::Crime|Drama\n",
        "tags.csv": f'userId,movieId,tag,timestamp\n1,7,"""good"", std::vector",{EPOCH}\n',
        "movies.csv": "movieId,title,genres\n7,Léon: A film (1994),Crime|Drama\n",
    }
    saved(files[f"movies.{suffix}"], f"ml/movies.{suffix}")
    tags = saved(files[f"tags.{suffix}"], f"ml/tags.{suffix}")
    for path in tags, tags.parent, shutil.make_archive(tmp_path / "ml", "zip", tmp_path, "ml"):
        assert picked(rows(path), "user", "resource", "tags", "time", "title", "description") == [
            ("1", "7", ['"good", std::vector'], WHEN, "Léon: A film (1994)", "Crime, Drama")
        ]


@pytest.mark.parametrize("timestamps", [False, True])
@pytest.mark.parametrize(
    ("kind", "items", "more"),
    [
        ("artists", "id\tname\turl\n7\tCafé\thttp://a\n", {}),
        ("movies", "id\ttitle\timdbID\n7\tCafé\n", {}),
        ("bookmarks", "id\tmd5\ttitle\turl\n7\tff\tCafé\thttp://a\n", {"url": "http://a"}),
    ],
)
def test_hetrec(saved, rows, tmp_path, kind, items, more, timestamps):
    saved(items, f"{kind}.dat", "utf-8" if kind == "artists" else "latin-1")
    saved('id\tvalue\r\n3\t"très, bien\r\n', "tags.dat", "latin-1")
    if timestamps:
        lines = f"userID\tid\ttagID\ttimestamp\n1\t7\t3\t{EPOCH}000\n"
    else:
        lines = "userID\tid\ttagID\tday\tmonth\tyear\thour\tminute\tsecond\n"
        lines += "1\t7\t3\t1\t4\t2009\t12\t30\t5\n"
    saved(lines, f"user_tagged{kind}{'-timestamps' * timestamps}.dat")
    post = {"user": "1", "resource": "7", "tags": ['"très, bien'], "time": WHEN, "private": False}
    assert rows(tmp_path) == [post | {"title": "Café"} | more]


def test_hetrec_with_something_missing(saved):
    path = saved("userID\tid\ttagID\ttimestamp\n1\t7\t3\t0\n1\t7\t4\t0\n", "user_taggedmovies.dat")
    with pytest.raises(tw.DataError, match=r"lacks the file tags\.dat"):
        tw.read(path)
    saved("id\tvalue\n3\ta\n", "tags.dat")
    with pytest.raises(tw.DataError, match=r"line 3: its tag is not in tags\.dat"):
        tw.read(path)
    assert len(tw.read(path, skip_bad_rows=True).tags) == 1


def test_bibsonomy(saved, rows, tmp_path):
    when = WHEN.replace("T", " ")
    tas = [("1", "web", "10", "1"), ("2", "a,b", "11", "1"), ("2", "c\\\\d", "12", "2")]
    saved("".join("\t".join([*row, when]) + "\n" for row in tas), "tas")
    saved(
        f"10\thash\thttp://a\tOne\\\ntwo\\\tthree\t\\N\t{when}\n"
        f"11\thash\thttp://a\tOther\tends in \\\\\t{when}\n",
        "bookmark",
    )
    paper = {0: "12", 18: "Note", 26: "Abstract", 28: "sim", 31: "Paper", 32: "Author"}
    saved("\t".join(paper.get(place, "\\N") for place in range(35)) + "\n", "bibtex")
    assert picked(rows(tmp_path), "user", "resource", "tags", "title", "description", "time") == [
        ("1", "hash", ["web"], "One\ntwo\tthree", "", WHEN),
        ("2", "hash", ["a,b"], "Other", "ends in \\", WHEN),
        ("2", "sim", ["c\\d"], "Paper", "Note\nAbstract", WHEN),
    ]


def test_citeulike(saved, rows, caplog):
    lines = [
        f"{n}|ab12|2009-04-01 12:30:05.37+00|{t}\n"
        for n, t in [(4, "a,b"), (4, "c"), (5, "no-tag")]
    ]
    posts = rows(saved("".join(lines), "current"))
    assert picked(posts, "user", "resource", "tags", "time") == [("ab12", "4", ["a,b", "c"], WHEN)]
    assert "skipped 1 row without tags" in caplog.text


def test_tagrec(saved, rows):
    path = saved(f'"1";"7";"{EPOCH}";"a b,c";""\n"2";"7"\n', "train.txt")
    with pytest.raises(tw.DataError, match="line 2: expected 5 fields"):
        tw.read(path)
    assert picked(rows(path, skip_bad_rows=True), "tags", "time") == [(["a b", "c"], WHEN)]


def test_a_companion_file_is_never_overwritten(saved, cli):
    movies = saved("movieId,title,genres\n7,A,B\n", "movies.csv")
    tags = saved("userId,movieId,tag,timestamp\n1,7,a,0\n", "tags.csv")
    assert "also the input" in cli("convert", tags, "-o", movies, status=2).stderr
    assert movies.read_text().endswith("7,A,B\n")
