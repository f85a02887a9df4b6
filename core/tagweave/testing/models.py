"""What a recommender may promise beyond its contract: to be stored, and to join `auto`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tagweave.context import Context
from tagweave.contracts import Recommender
from tagweave.data.queries import Queries
from tagweave.model.training import load, train
from tagweave.registry.reading import read
from tagweave.registry.specs import resolve
from tagweave.runtime.progress import quiet
from tagweave.testing.checks import _TYPICAL, _checking, _rebuilt, _require, _require_close, _scores
from tagweave.testing.strategies import Rows


def check_storage(recommender: str | Recommender) -> None:
    """Check that a model is stored in its file, so that loading does not fit it again."""
    component, data = resolve("recommender", recommender), read(_TYPICAL)
    context, batch = Context(data), Queries.of([{**post, "tags": []} for post in _TYPICAL], data)
    with _checking("fitting"):
        scores = _scores(context.fit(component), batch)
    with _checking("storage"):
        _require_close(_scores(_rebuilt(component, context), batch), scores, "after loading")


def check_member(recommender: str | Recommender) -> None:
    """Check that a recommender works in `auto(plus=…)`, with few posts and with many."""
    component = resolve("recommender", recommender)
    auto = type(resolve("recommender", "auto"))(plus=[component])
    for posts in _TYPICAL, _many_posts():
        asked = [{**post, "tags": []} for post in posts[-5:]]
        with _checking("member of auto"), TemporaryDirectory() as folder, quiet():
            model = train(posts, auto)
            model.save(path := Path(folder, "model.tw"))
            answers, again = model.suggest_many(asked), load(path).suggest_many(asked)
            _require(all(answers), "a query that repeats a post got no suggestion")
            _require(answers == again, "the suggestions differ after loading")


def _many_posts() -> Rows:
    """Enough posts for `auto` to fit its members again on parts of them."""
    random = np.random.default_rng(0)
    return [
        {
            "user": f"u{number % 23}",
            "resource": f"r{number % 101}",
            "tags": [f"topic{number % 101 % 7}", f"habit{random.integers(number % 23 + 1)}"],
            "time": 1_500_000_000 + 3_600 * number,
            "title": f"about topic{number % 101 % 7}",
        }
        for number in range(400)
    ]
