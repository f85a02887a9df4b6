"""Train a model, ask it for tags, teach it a new post, and save it.

Run it with a file of posts, or with no argument for synthetic ones.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import tagweave as tw
from tagweave_plugins.synthetic import generate

posts = tw.read(sys.argv[1] if sys.argv[1:] else generate(2_000))
model = tw.train(posts)
user = None if posts.one_person else posts.users.names[0]
query = {"user": user, "title": "Baking bread in a small kitchen"}

for tag, score, parts in model.explain(**query):
    print(f"{score:.3f}  {tag!r}, mostly from {next(iter(parts))}")

model = model.learn([{**query, "resource": "a-new-page", "tags": ["weekend baking"]}])
print("After one new post:", [tag for tag, _ in model.suggest(**query)])

with TemporaryDirectory() as folder:
    model.save(Path(folder) / "model.tw")
    print("Saved and loaded:", tw.load(Path(folder) / "model.tw"))
