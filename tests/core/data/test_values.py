import math
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest

from tagweave.data import values

NEW_YEAR = 1_704_067_200


@pytest.mark.parametrize(
    "value",
    [
        NEW_YEAR,
        NEW_YEAR * 1000,
        NEW_YEAR * 10**6,
        NEW_YEAR * 10**9,
        np.int64(NEW_YEAR),
        str(NEW_YEAR),
        "2024-01-01",
        "20240101",
        "2024-01-01T00:00:00Z",
        "2024-01-01 01:00:00+01:00",
        date(2024, 1, 1),
        datetime(2024, 1, 1),
        pd.Timestamp("2024-01-01 01:00", tz="Europe/Berlin"),
        np.datetime64("2024-01-01"),
    ],
)
def test_times(value):
    assert values.time(value) == NEW_YEAR


@pytest.mark.parametrize("value", [None, "", math.nan, pd.NaT, pd.NA])
def test_no_time(value):
    assert math.isnan(values.time(value))


@pytest.mark.parametrize(
    ("parser", "value"),
    [
        (values.time, "yesterday"),
        (values.time, True),
        (values.time, 1e30),
        (values.time, [1]),
        (values.flag, "perhaps"),
        (values.text, ["a"]),
        (values.text, "\ud800"),
        (values.text, "x" * (values.MAX_TEXT_LENGTH + 1)),
        (values.tags, "a, b"),
        (values.tags, ["x" * (values.MAX_TAG_LENGTH + 1)]),
        (values.tags, ["x"] * (values.MAX_TAGS + 1)),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_refusals(parser, value):
    with pytest.raises(ValueError, match=r"must be|limit|Unicode"):
        parser(value)


def test_numbers_become_the_text_that_was_meant():
    assert values.tags([393.0, 7, "007", None, " ", "nan"]) == ["393", "7", "007", "nan"]
