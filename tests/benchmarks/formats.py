"""Time to read, and to edit, each format of posts and vocabularies, small and large.

    uv run python tests/benchmarks/formats.py [NAME ...]

A large file has about ten times the format's usual size, and a small one has 500 items. Reading is
`tw.read` or `tw.read_vocabulary`. The command is `tagweave stats`, or for a vocabulary `tagweave
train -r popular`, on the small file. Editing adds a tag to every item that has been read, and
writes nothing. The target for 20,000 notes is to be read in 10 s.
"""

import json
import random
import sqlite3
import sys
import tempfile
from contextlib import closing
from html import escape
from pathlib import Path

import pandas as pd
from width import command, timed

import tagweave as tw

SMALL = 500
RANDOM = random.Random(0)
WORDS = ["".join(RANDOM.choices("abcdefghilmnoprstuyé", k=3 + n % 7)) for n in range(20_000)]
SKOS = "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n"


def words(count):
    return " ".join(RANDOM.choices(WORDS, k=count))


def tags():
    return [f"tag{int(2_000 * RANDOM.random() ** 3)}" for _ in range(3)]


def uri(name):
    return f"<https://example.org/{name}>"


def bookmark(n):
    return (
        f'<DT><A HREF="https://example.org/{n}" ADD_DATE="{1_500_000_000 + n}" PRIVATE="0" '
        f'TAGS="{",".join(tags())}">{words(7)}</A>\n<DD>{words(20)}\n'
    )


def post(n):
    return (
        f'<post href="https://example.org/{n}" description="{words(7)}" extended="{words(20)}" '
        f'tag="{" ".join(tags())}" time="2014-10-08T07:19:56Z"/>\n'
    )


def note(n):
    return (
        f"---\ntitle: {words(6)}\ndate: 2024-02-03\ntags: [{', '.join(tags())}]\n---\n"
        f"{words(150)} #{tags()[0]} [[{words(2)}]]\n\n```\n#{words(20)}\n```\n\n{words(150)}\n"
    )


def entry(n):
    return (
        f'@article{{key{n},\n  title = {{{words(9)}}},\n  author = {{M{{\\"u}}ller, {words(1)}}},\n'
        f"  year = {{2020}},\n  abstract = {{{words(75)} 50\\% {words(75)}}},\n"
        f"  keywords = {{{', '.join(tags())}}},\n}}\n"
    )


def record(n):
    keywords = "".join(f"KW  - {tag}\n" for tag in tags())
    return f"TY  - JOUR\nTI  - {words(9)}\nAB  - {words(150)}\nDO  - 10.1/{n}\n{keywords}ER  - \n"


def question_and_answer(n):
    body = escape(f"<p>{words(60)}</p><pre><code>{words(20)}</code></pre><p>{words(40)}</p>")
    return (
        f'<row Id="{2 * n}" PostTypeId="1" CreationDate="2015-10-01T21:06:37" Body="{body}" '
        f'OwnerUserId="{n % 9_000}" Title="{words(9)}" Tags="|{"|".join(tags())}|" />\n'
        f'<row Id="{2 * n + 1}" PostTypeId="2" Body="{body}" />\n'
    )


def concept(n):
    return (
        f'{uri(n)} a skos:Concept ; skos:prefLabel "tag {n}"@en, "asia {n}"@fi ;\n'
        f'  skos:altLabel "{words(2)}"@en ; skos:broader {uri(n // 10)} .\n'
    )


def row(n):
    return {
        "url": f"https://example.org/{n}",
        "title": words(7),
        "tags": ", ".join(tags()),
        "created": f"{2008 + n % 15}-10-08 07:19:56",
    }


def pin(n):
    fields = {"href": f"https://example.org/{n}", "description": words(7), "extended": words(20)}
    return fields | {"time": "2014-10-08T07:19:56Z", "shared": "yes", "tags": " ".join(tags())}


def firefox(rows):
    marks = [
        {"uri": row["url"], "title": row["title"], "tags": row["tags"], "dateAdded": 15 * 10**14}
        for row in rows
    ]
    return {"type": "text/x-moz-place-container", "children": [{"children": marks}]}


def chrome(rows):
    folders = [
        {"name": tags()[0], "children": [{"url": row["url"], "name": row["title"]}]} for row in rows
    ]
    return {"roots": {"other": {"children": folders}}}


def karakeep(rows):
    marks = [
        {"content": {"url": row["url"]}, "title": row["title"], "tags": tags(), "createdAt": 10**9}
        for row in rows
    ]
    return {"bookmarks": marks}


def linkwarden(rows):
    links = [
        {"id": n, "url": row["url"], "name": row["title"], "tags": [{"name": t} for t in tags()]}
        for n, row in enumerate(rows)
    ]
    return {"collections": [{"id": 1, "name": "Links", "links": links}]}


def to_sqlite(frame, path, **options):
    with closing(sqlite3.connect(path)) as database:
        frame.to_sql("bookmarks", database, **options)


def assignments(line):
    """A post of a research dataset, which has a line for each of its tags."""

    def lines(n):
        fields = {"n": n, "user": n % 9_000, "epoch": 1_200_000_000 + n}
        dated = fields | {"date": "2008-10-08 07:19:56"}
        return "".join(line.format(tag=tag, number=tag[3:], **dated) + "\n" for tag in tags())

    return lines


def tagrec(n):
    return f'"{n % 9_000}";"{n}";"{1_200_000_000 + n}";"{",".join(tags())}";""\n'


def table(name, save, **options):
    def write(folder, count):
        save(pd.DataFrame(map(row, range(count))), folder / name, index=False, **options)
        return folder / name

    return write


def document(shape, item=row):
    def write(folder, count):
        (folder / "a.json").write_text(json.dumps(shape(map(item, range(count)))))
        return folder / "a.json"

    return write


def together(*files):
    def write(folder, count):
        for file in files:
            file(folder, count)
        return folder

    return write


def one_file(name, item, head="", tail=""):
    def write(folder, count):
        (folder / name).write_text(head + "".join(map(item, range(count))) + tail, "utf-8")
        return folder / name

    return write


def many_files(**items):
    def write(folder, count):
        for n in range(count):
            (inner := folder / str(n % 100)).mkdir(exist_ok=True)
            for suffix, item in items.items():
                (inner / f"{n}.{suffix}").write_text(item(n), "utf-8")
        return folder

    return write


MOVIELENS = together(
    one_file("tags.csv", assignments("{user},{n},{tag},{epoch}"), "userId,movieId,tag,timestamp\n"),
    one_file("movies.csv", lambda n: f"{n},{words(4)},Drama|War\n", "movieId,title,genres\n"),
)
HETREC = together(
    one_file(
        "user_taggedartists-timestamps.dat",
        assignments("{user}\t{n}\t{number}\t{epoch}000"),
        "userID\tartistID\ttagID\ttimestamp\n",
    ),
    one_file("artists.dat", lambda n: f"{n}\t{words(2)}\n", "id\tname\n"),
    lambda folder, _: one_file("tags.dat", "{0}\ttag{0}\n".format, "id\ttag\n")(folder, 2_000),
)
BIBSONOMY = together(
    one_file("tas", assignments("{user}\t{tag}\t{n}\t1\t{date}")),
    one_file("bookmark", lambda n: f"{n}\t{n:x}\thttp://a.org/{n}\t{words(7)}\t{words(9)}\t\n"),
)
# Each is named after its reader, with any variant after a slash.
COLLECTIONS = {
    "frame": (100_000, lambda _, count: pd.DataFrame(map(row, range(count)))),
    "csv": (100_000, table("a.csv", pd.DataFrame.to_csv)),
    "parquet": (100_000, table("a.parquet", pd.DataFrame.to_parquet)),
    "jsonl": (100_000, table("a.jsonl", pd.DataFrame.to_json, orient="records", lines=True)),
    "database": (100_000, table("a.sqlite", to_sqlite)),
    "workbook/xlsx": (50_000, table("a.xlsx", pd.DataFrame.to_excel)),
    "workbook/ods": (10_000, table("a.ods", pd.DataFrame.to_excel)),
    "json": (100_000, document(list)),
    "json/firefox": (50_000, document(firefox)),
    "json/chrome": (50_000, document(chrome)),
    "json/karakeep": (50_000, document(karakeep)),
    "json/linkwarden": (50_000, document(linkwarden)),
    "pinboard": (50_000, document(list, pin)),
    "netscape": (50_000, one_file("a.html", bookmark, "<META CHARSET=UTF-8><DL><p>\n", "</DL>")),
    "delicious": (50_000, one_file("a.xml", post, "<posts>\n", "</posts>")),
    "markdown": (20_000, many_files(md=note)),
    "bibtex": (20_000, one_file("a.bib", entry)),
    "ris": (20_000, one_file("a.ris", record)),
    "stack_exchange": (50_000, one_file("Posts.xml", question_and_answer, "<posts>", "</posts>")),
    "annif/short": (64_000, one_file("a.tsv", lambda n: f"{words(9)}\t{uri(tags()[0])}\n")),
    "annif/full": (5_000, many_files(txt=lambda n: words(1_000), key=lambda n: "\n".join(tags()))),
    "tagrec": (100_000, one_file("a.txt", tagrec)),
    "citeulike": (100_000, one_file("a.txt", assignments("{n}|{user}|{date}.25+00|{tag}"))),
    "movielens": (100_000, MOVIELENS),
    "hetrec": (100_000, HETREC),
    "bibsonomy": (100_000, BIBSONOMY),
}
VOCABULARIES = {
    "table": one_file(
        "a.csv", lambda n: f"tag {n},a{n}|b{n},{words(9)}\n", "tag,aliases,excerpt\n"
    ),
    "list": one_file("a.txt", lambda n: f"tag {n}\n"),
    "annif": one_file("a.tsv", lambda n: f"{uri(n)}\ttag {n}\n"),
    "skos": one_file("a.ttl", concept, SKOS),
}


def show(name, count, *seconds):
    figures = ("" if time is None else f"{time:.2f}" for time in seconds)
    print(f"{name:18}{count:9,}", *(f"{figure:>9}" for figure in figures), flush=True)


def seconds_to_read(read, data, count, **options):
    seconds, found = timed(read, data, **options)
    assert len(found) == count
    return seconds


def time_collection(name, small_folder, large_folder):
    count, write = COLLECTIONS[name]
    small, large = write(small_folder, SMALL), write(large_folder, count)
    folders = name == "json/chrome"  # Chrome has no tags.
    tw.read(small, folders=folders)
    times = [
        seconds_to_read(tw.read, small, SMALL, folders=folders),
        None if name == "frame" else command("stats", small, *["--folders"] * folders),
        seconds_to_read(tw.read, large, count, folders=folders),
    ]
    if name in tw.names_of("editor"):
        source, _, rows = tw.read_items(large)
        longer = {position: [*old, "new"] for position, old in rows["tags"].items()}
        seconds, edited = timed(tw.resolve("editor", name).edit, source, longer)
        assert edited
        times.append(seconds)
    show(name, count, *times)


def time_vocabulary(name, small_folder, large_folder, count=50_000):
    write = VOCABULARIES[name]
    small, large = write(small_folder, SMALL), write(large_folder, count)
    tw.read_vocabulary(small)
    show(
        f"{name} vocabulary",
        count,
        seconds_to_read(tw.read_vocabulary, small, SMALL),
        command("train", "--vocabulary", small, "-r", "popular", "-o", large_folder / "m.tw"),
        seconds_to_read(tw.read_vocabulary, large, count),
    )


def main(names):
    print(" " * 17, *(f"{h:>9}" for h in ("items", "small s", "command s", "large s", "edit s")))
    for job, formats in (time_collection, COLLECTIONS), (time_vocabulary, VOCABULARIES):
        for name in formats:
            if not names or {name, name.partition("/")[0]} & set(names):
                with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
                    job(name, Path(small), Path(large))


if __name__ == "__main__":
    main(sys.argv[1:])
