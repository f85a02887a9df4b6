import numpy as np
import pytest

import tagweave as tw


@pytest.fixture(scope="module")
def model():
    random = np.random.default_rng(0)
    rows = [
        {"description": f"{filler(random)} {f'{tag} ' * 9}", "tags": [tag]}
        for tag in ["bread", "rust", "jazz"] * 20
    ]
    return tw.train(rows, "linear")


def filler(random):
    return " ".join(f"w{word}" for word in random.integers(1500, size=1000))


def test_a_long_text_is_read_by_its_weightiest_words(model):
    text = f"{filler(np.random.default_rng(1))} {'jazz ' * 9}"
    assert model.suggest(description=text)[0].tag == "jazz"


def test_a_long_text_changes_no_short_one_in_its_batch(model):
    short, long = {"description": "rust w1 w2"}, {"description": filler(np.random.default_rng(2))}
    assert dict(model.suggest_many([short, long])[0]) == pytest.approx(
        dict(model.suggest(**short)), rel=1e-12
    )
