"""Answer exported folds with Annif, so that it is compared like any other recommender.

Annif lives in an environment of its own. This script needs only its `annif` command:

    tagweave evaluate posts.jsonl --export folds
    python answer.py folds annif.jsonl --backend tfidf --analyzer 'snowball(english)'
    tagweave evaluate posts.jsonl -r auto --rankings annif.jsonl --report report.html
"""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote, unquote

PROJECT = """[{name}]
language = en
vocab = tags
backend = {backend}
analyzer = {analyzer}
"""


def read(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def text(post):
    """The title, the description, and the words in the host and path of a URL."""
    address = re.match(r"https?://([^?#]*)", post.get("url") or post.get("resource") or "")
    words = re.findall(r"\w+", unquote(address[1])) if address else []
    return "\n".join([post.get("title") or "", post.get("description") or "", " ".join(words)])


def uri(tag):
    return f"http://example.org/tags/{quote(tag.casefold(), safe='')}"


def prepare(posts, work):
    """Write Annif's vocabulary and corpus into the folder `work`. Returns each URI's tag."""
    tags = {uri(tag): tag for post in posts for tag in post["tags"]}
    # Some backends look for a subject's label in the text, where spaces stand between its words.
    subjects = "".join(f"<{key}>\t{re.sub('[-_]', ' ', tag)}\n" for key, tag in tags.items())
    (work / "tags.tsv").write_text(subjects, encoding="utf-8")
    write(
        work / "train.jsonl",
        ({"text": text(p), "subjects": [{"uri": uri(tag)} for tag in p["tags"]]} for p in posts),
    )
    return tags


def answer(fold, work, options):
    """Train Annif on one fold's posts in the folder `work`, and rank tags for its queries."""
    tags, queries = prepare(read(fold / "train.jsonl"), work), read(fold / "queries.jsonl")
    project = PROJECT.format(name="tags", backend=options.backend, analyzer=options.analyzer)
    (work / "projects.cfg").write_text(project, encoding="utf-8")
    write(work / "queries.jsonl", ({"document_id": q["id"], "text": text(q)} for q in queries))
    for arguments in (
        "load-vocab --language en tags tags.tsv",
        "train tags train.jsonl",
        f"index tags queries.jsonl --limit {options.limit} --output answers.jsonl",
    ):
        subprocess.run([options.annif, *arguments.split()], cwd=work, check=True)
    for row in read(work / "answers.jsonl"):
        yield {
            "id": row["document_id"],
            "tags": [tags[result["uri"]] for result in row["results"]],
            "scores": [result["score"] for result in row["results"]],
        }


def main():
    parser = argparse.ArgumentParser(description="Answer exported folds with Annif.")
    parser.add_argument("folds", type=Path, help="the folder that --export wrote")
    parser.add_argument("output", type=Path, help="a new file for the rankings")
    parser.add_argument("--backend", default="tfidf")
    parser.add_argument("--analyzer", default="snowball(english)")
    parser.add_argument("--limit", type=int, default=10, help="the largest cut-off to be measured")
    parser.add_argument("--annif", default="annif", help="the command, or its absolute path")
    options = parser.parse_args()
    if options.output.exists():
        parser.error(f"{options.output} exists already")

    rankings = []
    for queries in sorted(options.folds.rglob("queries.jsonl")):
        with tempfile.TemporaryDirectory() as work:
            rankings += answer(queries.parent, Path(work), options)
    write(options.output, rankings)


if __name__ == "__main__":
    main()
