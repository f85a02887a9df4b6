"""Time to read, and to edit, each format of documents and vocabularies at ten times its usual size.

    uv run python tests/benchmarks/formats.py [NAME ...]

Reading is `tw.read` or `tw.read_vocabulary`. Editing adds a tag to every item that has been read,
and writes nothing. The target for 20,000 notes is to be read in 10 s.
"""

import random
import sys
import tempfile
import time
from contextlib import contextmanager
from html import escape
from pathlib import Path

import tagweave as tw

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


COLLECTIONS = {
    "netscape": (50_000, one_file("a.html", bookmark, "<META CHARSET=UTF-8><DL><p>\n", "</DL>")),
    "delicious": (50_000, one_file("a.xml", post, "<posts>\n", "</posts>")),
    "markdown": (20_000, many_files(md=note)),
    "bibtex": (20_000, one_file("a.bib", entry)),
    "ris": (20_000, one_file("a.ris", record)),
    "stack_exchange": (50_000, one_file("Posts.xml", question_and_answer, "<posts>", "</posts>")),
    "annif_short": (64_000, one_file("a.tsv", lambda n: f"{words(9)}\t{uri(tags()[0])}\n")),
    "annif_full": (5_000, many_files(txt=lambda n: words(1_000), key=lambda n: "\n".join(tags()))),
}
VOCABULARIES = {
    "table": one_file(
        "a.csv", lambda n: f"tag {n},a{n}|b{n},{words(9)}\n", "tag,aliases,excerpt\n"
    ),
    "list": one_file("a.txt", lambda n: f"tag {n}\n"),
    "annif": one_file("a.tsv", lambda n: f"{uri(n)}\ttag {n}\n"),
    "skos": one_file("a.ttl", concept, SKOS),
}


@contextmanager
def timed(what):
    wall, processor = time.perf_counter(), time.process_time()
    yield
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    print(f"{what:45} {wall:6.1f} s ({processor:.1f} s of CPU)", flush=True)


def time_collection(name, count, path):
    with timed(f"{name}: read {count:,}"):
        assert len(tw.read(path)) == count
    if name in tw.names_of("editor"):
        source, _, rows = tw.read_items(path)
        longer = {position: [*old, "new"] for position, old in rows["tags"].items()}
        with timed(f"{name}: edit {count:,}"):
            assert tw.resolve("editor", name).edit(source, longer)


def main(names):
    tw.read([{"resource": "to import what reading needs", "tags": ["a"]}])
    for name in names or [*COLLECTIONS, *VOCABULARIES]:
        with tempfile.TemporaryDirectory() as folder:
            if name in COLLECTIONS:
                count, write = COLLECTIONS[name]
                time_collection(name, count, write(Path(folder), count))
            else:
                path = VOCABULARIES[name](Path(folder), 50_000)
                with timed(f"{name}: read a vocabulary of 50,000"):
                    assert len(tw.read_vocabulary(path)) == 50_000


if __name__ == "__main__":
    main(sys.argv[1:])
