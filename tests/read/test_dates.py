import numpy as np
import pandas as pd
import pytest

from spherekernels.base.errors import InputError
from spherekernels.read.dates import as_dates
from spherekernels.read.reader import read_dataset


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "close.csv").write_text(text)
        return read_dataset(tmp_path / "close.csv", None, returns=True, **options)

    return read


@pytest.mark.parametrize(
    "days",
    [
        "2024-02-01,2024-01-31,2023-12-29",
        "01.02.2024,31.01.2024,29.12.2023",
        "2/1/24,1/31/24,12/29/23",
        "X2024.02.01,X2024.01.31,X2023.12.29",
        "20240201,20240131,20231229",
        "Feb 2024,Jan 2024,Dec 2023",
        "2024-01-31 10:00,2024-01-31 9:30,2024-01-30 16:00",
        "2024-01-31 9:00:00-05:00,2024-01-31T12:00Z,2024-01-31 13:00:00+02:00",
        "1/31/2024 1:00 PM,1/31/2024 11:00 AM,1/31/2024 12:30 AM",
        "2024,2023,2022",
        "2024Q2,2024Q1,2023Q4",
        "Q1 2024,Q4 2023,Q3 2023",
        "2024-W10,2024-W09,2023-W52",
        "2024M10,2024M9,2023M12",
        "Thu 1 Feb 2024,Fri 5 Jan 2024,Fri 29 Dec 2023",
        "2024-Mar-01,2024-Feb-02,2023-Dec-03",
        "01MAR2024,02FEB2024,03DEC2023",
        "March-24,February-24,December-23",
        "2024 Mar,2024 Feb,2023 Dec",
        "5 Jan 2024 1:00 PM,5 Jan 2024 11:00 AM,4 Jan 2024 2:00 PM",
        "2024-11-03 01:15:00-05:00,2024-11-03 01:45:00-04:00,2024-11-03 01:30:00-04:00",
        "2024-01-31 09:00 -0500,2024-01-31 12:00 UTC,2024-01-31 13:00 +0200",
    ],
)
def test_dates_are_put_oldest_first(read, days):
    data = read(f"name,{days}\np,6,2,1\n")
    assert np.allclose(data.X, np.log([[2, 3]]))
    assert "Sorted the columns by date, oldest first." in data.notes


def test_periods_without_a_century_must_have_the_oldest_first(read):
    periods = "1Q24,4Q23,3Q23"
    with pytest.raises(InputError, match=r"do not count upwards.*oldest first"):
        read(f"name,{periods}\np,6,2,1\n")
    rising = ",".join(reversed(periods.split(",")))
    assert np.allclose(read(f"name,{rising}\np,1,2,6\n").X, np.log([[2, 3]]))


@pytest.mark.parametrize("day", ["2024-01-0{}", "2024010{}"])
def test_dates_in_rows_need_a_choice(read, day):
    text = "when,p,q\n" + "".join(f"{day.format(k)},{k},{k * k}\n" for k in (3, 2, 1))
    with pytest.raises(InputError, match=r"rows are dates.*--samples-in"):
        read(text)
    assert np.allclose(read(text, samples_in="columns").X, np.log([[2, 1.5], [4, 2.25]]))


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("cap,2024-01-30,2024-01-31", "not dates: 'cap'.*--ignore"),
        ("d0,d1,volume", "like the rest: 'volume'.*--ignore"),
        ("d1,d10,d2", "'d10' comes before 'd2'"),
        ("01/02/2024,02/01/2024,03/01/2024", "day or the month"),
        ("2024Q3,2024-Q2,Q1 2024", "not numbered like the rest"),
        ("Mar,Feb,Jan", "no form that the reader can order"),
        ("end of Mar 24,end of Feb 24,end of Jan 24", "no form that the reader can order"),
        ("1Q00,4Q99,3Q99", "do not count upwards"),
        ("2024-01-31 23:00-00:00,2024-01-31 22:00-23:00,2024-01-31 21:00-22:00", "09:00:00"),
        ("2024-01-31 09:00-08:00,2024-01-31 10:00-05:00,2024-01-31 11:00-03:00", "09:00:00"),
    ],
)
def test_columns_that_are_no_series_stop_the_reader(read, names, message):
    with pytest.raises(InputError, match=message):
        read(f"name,{names}\np,1,2,6\n")


def test_quarters_in_rows_need_a_choice(read):
    with pytest.raises(InputError, match=r"rows are dates.*--samples-in"):
        read("when,p,q\n2024Q1,1,2\n2024Q2,3,4\n")


def test_names_of_an_unknown_form_must_count_upwards(read):
    with pytest.raises(InputError, match="do not count upwards"):
        read("name,y2_d1,y1_d2,y1_d1\np,6,2,1\n")
    assert np.allclose(read("name,y1_d1,y1_d2,y2_d1\np,1,2,6\n").X, np.log([[2, 3]]))


@pytest.mark.parametrize(
    "cells", ["2024-01-31,2023-12-01,", "1/31/24,12/1/23,n.d.", "31 Jan 2024,1 Dec 2023,"]
)
def test_a_column_of_text_becomes_its_dates(cells):
    dates = as_dates(pd.Series(cells.split(",")))
    assert dates.dt.strftime("%F").fillna("").tolist() == ["2024-01-31", "2023-12-01", ""]


def test_a_column_of_words_or_counts_has_no_dates():
    assert as_dates(pd.Series(["gut", "skin", "12", "7", ""])) is None
