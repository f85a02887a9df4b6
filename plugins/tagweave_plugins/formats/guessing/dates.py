"""Dates as people and spreadsheets write them, put into ISO 8601. One rule serves a column."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd
import pyarrow
from dateutil import parser

import tagweave as tw
from tagweave_plugins.formats.guessing.values import (
    as_column,
    is_text,
    matching,
    objects,
    replaced,
    strings,
)

_DAY = r"[12]\d{3}-\d\d-\d\d"
_CLOCK = r"[T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?"
# The spellings that Arrow reads, and the type that it reads each as.
_CASTS = {
    rf"{_DAY}{_CLOCK}(Z|[+-]\d\d(:?\d\d)?)": pyarrow.timestamp("us", "UTC"),
    rf"{_DAY}({_CLOCK})?": pyarrow.timestamp("us"),
    r"-?\d{9,13}(\.\d+)?": pyarrow.float64(),
}
_NATIVE = re.compile(
    r"(?!0000)\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[+-][\d:]+)?)?"
    r"|-?\d{9,13}(?:\.\d+)?|\d{15,19}|"
)
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_GROUPED = re.compile(r"\d{1,3}([,.' \xa0\u202f])\d{3}(\1\d{3}){2,}")
_COMPACT = re.compile(r"(19|20)\d{12}")
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([./ -]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_NONE = {"", "-", "na", "n/a", "#n/a", "nan", "nat", "none", "null", "\\n"}
# MySQL's way to write no date.
_NONE |= {"0000-00-00", "0000-00-00 00:00:00"}
_LONGEST = 100

_YEARS = (1900, 2100)
# Days since the spreadsheets' day zero, from 1954 to 2119. As epoch seconds they would all fall
# on the first day of 1970.
_SERIALS = (20_000, 80_000)
_DAY_ZERO = datetime(1899, 12, 30)
_ZONES = {"UTC": 0, "GMT": 0, "Z": 0, "BST": 1, "CET": 1, "CEST": 2, "EST": -5, "EDT": -4}
_ZONES |= {"CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


def settle_times(source: tw.Source, values: Any, index: pd.Index) -> Any:
    """The values as native times, in an array or a list. The core refuses what is no date."""
    column = as_column(values)
    if column.dtype.kind == "M":
        return column.array
    if column.dtype.kind in "iuf":
        return column.to_numpy(float, na_value=np.nan)
    texts = strings(column)
    times, unread = np.full(len(column), np.nan), np.array(texts != "")
    for pattern, kind in _CASTS.items():
        if unread.any() and (rows := matching(texts, pattern)).any():
            # One impossible day leaves all of this spelling to the core, which names its row.
            with suppress(pyarrow.ArrowInvalid):
                read = pyarrow.array(texts[rows]).cast(kind).to_numpy(zero_copy_only=False)
                times[rows] = read.astype(np.int64) / 1e6 if read.dtype.kind == "M" else read
                unread &= ~rows
    if not is_text(column):
        unread |= np.array([not isinstance(value, str) for value in objects(column)], bool)
    if not unread.any():
        return times
    rest = _respelled(source, objects(column[unread]), index[unread])
    return objects(replaced(column, unread, rest))


def has_no_date(times: Any) -> bool:
    """Whether `settle_times` found text in a column, and none of it to be a date."""
    given = [time for time in times if not tw.is_blank(time)] if isinstance(times, list) else []
    return bool(given) and all(isinstance(t, str) and not _NATIVE.fullmatch(t) for t in given)


def _respelled(source: tw.Source, values: list[Any], index: pd.Index) -> list[Any]:
    texts = [value for value in values if isinstance(value, str)]
    odd = {text for text in texts if not _NATIVE.fullmatch(text) and len(text) <= _LONGEST}
    numbers = {text for text in odd if _NUMBER.fullmatch(text.strip())}
    day_first = source.day_first
    if day_first is None:
        day_first = _day_first(source, odd - numbers, values, index)
    spelled = _numbers(numbers) | {text: _date(text, day_first) for text in odd - numbers}
    return [spelled.get(value, value) if isinstance(value, str) else value for value in values]


def _numbers(texts: set[str]) -> dict[str, str]:
    """Years or date serials, if all are. Otherwise they stay epoch times."""
    values = {text: float(text.replace(",", ".")) for text in texts}
    if all(_YEARS[0] <= v <= _YEARS[1] and v.is_integer() for v in values.values()):
        return {text: f"{year:.0f}-01-01" for text, year in values.items()}
    if all(_SERIALS[0] <= v <= _SERIALS[1] for v in values.values()):
        seconds = {text: timedelta(seconds=round(days * 86_400)) for text, days in values.items()}
        return {text: (_DAY_ZERO + since).isoformat() for text, since in seconds.items()}
    return {text: f"{text[:8]}T{text[8:]}" for text in texts if _COMPACT.fullmatch(text)}


def _day_first(source: tw.Source, texts: set[str], values: list[Any], index: pd.Index) -> bool:
    """The order that the dates themselves prove. Where they prove none, the user has to say."""
    found = ((text, _DAY_AND_MONTH.search(text)) for text in texts)
    pairs = {text: (int(m[1]), int(m[3])) for text, m in found if m}
    days_first = any(b <= 12 < a <= 31 for a, b in pairs.values())
    months_first = any(a <= 12 < b <= 31 for a, b in pairs.values())
    if days_first != months_first:
        return days_first
    for place, value in enumerate(values):
        a, b = pairs.get(value, (0, 0)) if isinstance(value, str) else (0, 0)
        if a != b and (days_first or max(a, b) <= 12):
            doubt = "the dates run both ways" if days_first else "either could be the day"
            raise tw.DataError(
                f"{source}, {index.name or 'row'} {index[place]}: cannot tell day from month in "
                f"{value!r}, as {doubt}; give --day-first or --month-first"
            )
    return True


def _date(text: str, day_first: bool) -> str:
    def year_first(match: re.Match[str]) -> str:
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        century = "" if len(match[4]) == 4 else "19" if match[4] >= "69" else "20"
        # Building the date refuses a 13th month, which dateutil would swap with the day.
        return datetime(int(century + match[4]), int(month), int(day)).date().isoformat()

    plain = " ".join(text.split())
    if plain.lower() in _NONE:
        return ""
    if _GROUPED.fullmatch(text.strip()):
        return re.sub(r"\D", "", text)
    try:
        plain = _DAY_AND_MONTH.sub(year_first, plain, count=1)
        return plain if _NATIVE.fullmatch(plain) else _worded(plain)
    except (ValueError, ArithmeticError):
        return text


def _worded(text: str) -> str:
    # A web server's log has a colon after the year, and dateutil takes GMT+2 to lie west.
    text = re.sub(r"(?<=/\d{4}):|(?:GMT|UTC)(?=[+-]\d)|\([^()]*\)$", " ", text)
    if not re.search(r"\d{4}|[^\W\d_]{3}", text):
        raise ValueError("too little for a date")
    moment = parser.parse(text, default=datetime.min, tzinfos=_offset)
    if moment.year == datetime.min.year:
        raise ValueError("no year")
    return moment.isoformat()


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name is None or seconds is not None:
        return seconds
    if name not in _ZONES:
        raise ValueError("an unknown zone")
    return _ZONES[name] * 3600
