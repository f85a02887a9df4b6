"""The figures of `tags --propose`, from the real collections under TAGWEAVE_TEST_DATA.

    python tests/benchmarks/drafting.py quality [COLLECTION ...]
    python tests/benchmarks/drafting.py names MODEL [COLLECTION ...]
    python tests/benchmarks/drafting.py time [NOTES]

`quality` hides all tags, drafts 30, and gives each item its best one by `auto` with that vocabulary
alone. Sharing is how often two items with the same drafted tag have a real tag in common. The peer
is scikit-learn's NMF on the Tf-Idf of the same words, with each item in its strongest topic.

`names` counts the drafted names that are, or nearly copy, a real tag, before and after the language
model at TAGWEAVE_LLM_URL has named them. It sends without asking.
"""

import os
import random
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
import wordfreq
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfVectorizer

import tagweave as tw
from tagweave_plugins.drafting.draft import draft_vocabulary
from tagweave_plugins.drafting.renaming import named_by
from tagweave_plugins.shared.language import analyzer_for, language_of
from tagweave_plugins.shared.spelling import NearCopies

DATA, TAGS = Path(os.environ["TAGWEAVE_TEST_DATA"]), 30
# The scoring was chosen on the first five. The names of all were read, and their faults mended.
COLLECTIONS = {
    "jekyll-blog": "formats/notes/jekyll-blog.tar.xz",
    "travel": "benchmarks/travel/train.jsonl.gz",
    "lobsters": "benchmarks/lobsters/test.jsonl.gz",
    "beer": "formats/stackexchange/beer/Posts.xml.gz",
    "servicemesher-blog": "formats/notes/servicemesher-blog.tar.gz",
    "delicious": "formats/bookmarks/delicious-2017-07-14.html",
    "study-notes": "formats/notes/study-notes.tar.xz",
    "dba-meta": "formats/stackexchange/dba-meta/Posts.xml.gz",
    "obsidian-vault": "formats/notes/obsidian-vault.tar.xz",
    "jser": "benchmarks/jser/test.jsonl.gz",
    "archaeology": "benchmarks/archaeology/train.jsonl.gz",
}


def read(name, scratch):
    """The tagged items of a collection, as one person's public ones."""
    path = DATA / COLLECTIONS[name]
    if ".tar." in path.name:
        with tarfile.open(path) as packed:
            packed.extractall(scratch / name, filter="data")
        (path,) = (scratch / name).iterdir()
    posts = tw.read(path).to_frame().drop_duplicates("resource")
    return tw.read(posts.filter(["resource", "tags", "title", "description", "folder"]))


def sharing(labels, strengths, real, share=1.0):
    """Of the pairs with one label, among the `share` of the items that are labelled most surely."""
    surest = np.argsort(-strengths, kind="stable")[: round(share * len(labels))]
    surest = surest[strengths[surest] > 0]
    groups = [real[surest[labels[surest] == label]] for label in set(labels[surest])]
    pairs = sum(group.shape[0] * (group.shape[0] - 1) for group in groups)
    return sum((group @ group.T).nnz - group.shape[0] for group in groups) / pairs


def quality(scratch, *names):
    print(f"{'':19} get one, sharing | at .1 or more, sharing | surest 70% | NMF, its surest 70%")
    for name in names or COLLECTIONS:
        posts = read(name, scratch)
        items, real = posts.content.to_frame(), posts.post_tags
        draft = draft_vocabulary(tw.read_items(items), TAGS)
        vocabulary = [
            {"tag": t.tag, "aliases": t.aliases, "description": t.description} for t in draft.tags
        ]
        answers = tw.train(vocabulary=vocabulary).suggest_many(items.to_dict("records"), 1)
        labels = np.array([answer[0].tag if answer else "" for answer in answers])
        scores = np.array([answer[0].score if answer else 0 for answer in answers])
        words = analyzer_for(language_of(posts)).words
        tfidf = TfidfVectorizer(analyzer=words, min_df=2, max_df=0.5, sublinear_tf=True)
        texts = posts.content.texts([n for n in ("title", "description", "folder") if n in items])
        topics = NMF(TAGS, init="nndsvda", random_state=0).fit_transform(tfidf.fit_transform(texts))
        shares = [(scores > 0).mean(), (scores >= 0.1).mean(), 0.7]
        own = [sharing(labels, scores, real, share) for share in shares]
        peer = [sharing(topics.argmax(axis=1), topics.max(axis=1), real, s) for s in (1, 0.7)]
        print(
            f"{name:19} {shares[0]:.0%} {own[0]:.3f} | {shares[1]:.0%} {own[1]:.3f} | "
            f"{own[2]:.3f} | {peer[0]:.3f} {peer[1]:.3f}"
        )
        print("   ", *(tag.tag for tag in draft.tags), flush=True)


def naming(scratch, model, *names):
    for name in names or COLLECTIONS:
        posts = read(name, scratch)
        draft = draft_vocabulary(tw.read_items(posts.content.to_frame()), TAGS)
        real = NearCopies(posts.labels.tolist(), language_of(posts))
        for tags in draft.tags, named_by(model, draft.tags, draft.habits, yes=True):
            found = sum(bool(real.of(entry.tag)) for entry in tags)
            print(f"{name:19} {found} of {len(tags)}:", *(entry.tag for entry in tags), flush=True)


def timed(scratch, count=20_000):
    """The whole command, on notes that have a title of lobsters', 300 words and two links."""
    titles = tw.read(DATA / "benchmarks/lobsters/train.jsonl.gz").content.column("title")
    chance, words, count = random.Random(0), wordfreq.top_n_list("en", 20_000), int(count)
    for number, title in enumerate(titles[-count:]):
        body = " ".join(words[int(len(words) ** chance.random()) - 1] for _ in range(300))
        links = f"[[{chance.randrange(count)}]] and [[{chance.randrange(count)}]]"
        (scratch / f"{number}.md").write_text(f"# {title}\n\n{body}\n\n{links}\n", "utf-8")
    command, start = Path(sys.executable).with_name("tagweave"), time.perf_counter()
    subprocess.run([command, "tags", scratch, "--propose", "50"], check=True, capture_output=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{count:,} notes: {time.perf_counter() - start:.0f} s, "
        f"{used.ru_utime + used.ru_stime:.0f} s of CPU, {used.ru_maxrss / 1e6:.2f} GB"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        tasks = {"quality": quality, "names": naming, "time": timed}
        tasks[sys.argv[1]](Path(folder), *sys.argv[2:])
