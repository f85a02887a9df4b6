import pandas as pd
import pytest

import tagweave as tw


def times(values, **options):
    frame = pd.DataFrame({"item": range(len(values)), "created": values})
    seconds = tw.read_queries(frame, **options)["time"]
    return pd.to_datetime(seconds, unit="s").dt.strftime("%Y-%m-%d %H:%M").fillna("").tolist()


@pytest.mark.parametrize(
    "value",
    [
        "2024-03-25T18:00:00Z",
        "2024-03-25 18:00",
        "2024-03-25 20:00:00 +0200",
        "2024-03-25 18:00:00 UTC",
        "2024/03/25 18:00",
        "25.03.2024 18:00",
        "3/25/24 6:00 PM",
        "Mon, 25 Mar 2024 13:00:00 EST",
        "Mon Mar 25 2024 20:00:00 GMT+0200 (Eastern European Time)",
        "25/Mar/2024:21:00:00 +0300",
        "20240325180000",
        "1711389600",
        "1711389600000",
        "1711389600000000",
        "1,711,389,600",
        "45376.75",
        "45376,75",
        45376.75,
        1711389600,
        pd.Timestamp("2024-03-25 19:00", tz="Europe/Paris"),
    ],
    ids=str,
)
def test_spellings_of_one_moment(value):
    assert times([value]) == ["2024-03-25 18:00"]


def test_years_and_cells_without_a_time():
    assert times(["2020", "", "N/A", "1999"]) == ["2020-01-01 00:00", "", "", "1999-01-01 00:00"]


def test_small_numbers_are_epoch_seconds_unless_all_are_years_or_serials():
    assert times(["60", "2040", "45360"]) == [
        f"1970-01-01 {t}" for t in ("00:01", "00:34", "12:36")
    ]
    assert tw.read_queries([{"time": 2020}])["time"].tolist() == [2020]


def test_one_date_settles_the_order_of_all():
    assert times(["01/02/2024", "13/02/2024"])[0] == "2024-02-01 00:00"
    assert times(["01/02/2024", "02/13/2024"])[0] == "2024-01-02 00:00"
    assert times(["02/02/2024"]) == ["2024-02-02 00:00"]


def test_day_or_month_is_never_guessed(saved, cli):
    path = saved("item,tags,date\n1,a,01/01/2024\n2,a,01/02/2024\n")
    said = cli("stats", path, "--skip-bad-rows", status=2).stderr
    assert all(part in said for part in ("line 3", "'01/02/2024'", "--day-first"))
    assert "2024-02-01" in cli("stats", path, "--day-first").stdout
    assert "2024-01-02" in cli("stats", path, "--month-first").stdout
    with pytest.raises(tw.DataError, match="both ways"):
        times(["13/02/2024", "02/13/2024"])


@pytest.mark.parametrize(
    "value", ["02/13/2024", "March", "12:30", "1.7E+09", "2024-03-25 18:00 XYZ"]
)
def test_what_is_no_date(value):
    with pytest.raises(tw.DataError, match="time must be"):
        times([value], day_first=True)


def test_a_date_and_a_time_in_two_columns(saved, rows):
    (post,) = rows(saved("item,tags,Date,Time\n1,a,25/03/2024,18:00\n"))
    assert post["time"] == "2024-03-25T18:00:00"
