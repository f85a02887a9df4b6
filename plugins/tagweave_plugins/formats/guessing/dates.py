"""Dates as people and spreadsheets write them, put into ISO 8601. One rule serves a column."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import pandas as pd
from dateutil import parser

import tagweave as tw

_NATIVE = re.compile(
    r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[+-][\d:]+)?)?|-?\d{9,13}(?:\.\d+)?|\d{15,19}|"
)
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_GROUPED = re.compile(r"\d{1,3}([,.' \xa0\u202f])\d{3}(\1\d{3}){2,}")
_COMPACT = re.compile(r"(19|20)\d{12}")
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([./ -]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_NONE = {"", "-", "na", "n/a", "#n/a", "nan", "nat", "none", "null", "\\n", "0000-00-00 00:00:00"}
_LONGEST = 100
_MANY = 1_000

_YEARS = (1900, 2100)
# Days since the spreadsheets' day zero, from 1954 to 2119. As epoch seconds they would all fall
# on the first day of 1970.
_SERIALS = (20_000, 80_000)
_DAY_ZERO = datetime(1899, 12, 30)
_ZONES = {"UTC": 0, "GMT": 0, "Z": 0, "BST": 1, "CET": 1, "CEST": 2, "EST": -5, "EDT": -4}
_ZONES |= {"CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


def settle_times(source: tw.Source, cells: list[Any], index: pd.Index) -> Any:
    """The cells with their text in a native spelling. What is no date is left for the core."""
    if len(cells) >= _MANY and (moments := _all_at_once(cells)) is not None:
        return moments
    texts = [cell for cell in cells if isinstance(cell, str)]
    odd = {text for text in texts if not _NATIVE.fullmatch(text) and len(text) <= _LONGEST}
    if not odd:
        return cells
    numbers = {text for text in odd if _NUMBER.fullmatch(text.strip())}
    day_first = source.day_first
    if day_first is None:
        day_first = _day_first(source, odd - numbers, cells, index)
    spelled = _numbers(numbers) | {text: _date(text, day_first) for text in odd - numbers}
    return [spelled.get(cell, cell) if isinstance(cell, str) else cell for cell in cells]


def _all_at_once(cells: list[Any]) -> Any:
    """The times in a column that is ISO 8601 throughout, or epoch times throughout. Else None."""
    import pyarrow

    with suppress(pyarrow.ArrowException, TypeError, ValueError):
        texts = pyarrow.array([None if cell == "" else cell for cell in cells], pyarrow.string())
        for zone in "UTC", None:
            with suppress(pyarrow.ArrowInvalid):
                return texts.cast(pyarrow.timestamp("us", zone)).to_pandas().array
        numbers = texts.cast(pyarrow.int64()).to_numpy(zero_copy_only=False)
        if not ((numbers < 1e8) | (numbers >= 1e13)).any():
            return numbers
    return None


def _numbers(texts: set[str]) -> dict[str, str]:
    """Years or date serials, if all are. Otherwise they stay epoch times."""
    values = {text: float(text.replace(",", ".")) for text in texts}
    if all(_YEARS[0] <= v <= _YEARS[1] and v.is_integer() for v in values.values()):
        return {text: f"{year:.0f}-01-01" for text, year in values.items()}
    if all(_SERIALS[0] <= v <= _SERIALS[1] for v in values.values()):
        seconds = {text: timedelta(seconds=round(days * 86_400)) for text, days in values.items()}
        return {text: (_DAY_ZERO + since).isoformat() for text, since in seconds.items()}
    return {text: f"{text[:8]}T{text[8:]}" for text in texts if _COMPACT.fullmatch(text)}


def _day_first(source: tw.Source, texts: set[str], cells: list[Any], index: pd.Index) -> bool:
    """The order that the dates themselves prove. Where they prove none, the user has to say."""
    found = ((text, _DAY_AND_MONTH.search(text)) for text in texts)
    pairs = {text: (int(m[1]), int(m[3])) for text, m in found if m}
    days_first = any(b <= 12 < a <= 31 for a, b in pairs.values())
    months_first = any(a <= 12 < b <= 31 for a, b in pairs.values())
    if days_first != months_first:
        return days_first
    for place, cell in enumerate(cells):
        a, b = pairs.get(cell, (0, 0)) if isinstance(cell, str) else (0, 0)
        if a != b and (days_first or max(a, b) <= 12):
            doubt = "the dates run both ways" if days_first else "either could be the day"
            raise tw.DataError(
                f"{source}, {index.name or 'row'} {index[place]}: cannot tell day from month in "
                f"{cell!r}, as {doubt}; give --day-first or --month-first"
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
