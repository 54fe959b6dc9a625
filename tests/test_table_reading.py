"""A table gives the same numbers however it was saved, or a message that names the cause."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes

from redescent.config.table import Table
from redescent.data.table import limits
from redescent.data.table.prepare import prepare
from redescent.errors import InputError

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "floor area": RNG.uniform(1000, 9000, 30).round(2),
        "town": ["Malmö", "New York"] * 15,
        "price": RNG.normal(1, size=30).round(3),
    }
)
X = np.c_[FRAME["floor area"], FRAME["town"] == "New York"]
CSV = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, *LINES = CSV.splitlines()
BODY = "\n".join(LINES)


def saved(**options):
    return FRAME.to_csv(**{"index": False, "lineterminator": "\n", **options})


def with_line(number, text):
    lines = CSV.splitlines()
    lines.insert(number - 1, text)
    return "\n".join(lines)


@pytest.fixture
def read(tmp_path):
    def read(content=None, name="houses.csv", **settings):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return prepare(Table(kind="table", file=str(path), **{"target": "price", **settings}))

    return read


def assert_right(data):
    np.testing.assert_array_equal(data.x, X)
    np.testing.assert_array_equal(data.y, FRAME["price"])


READABLE = {
    "plain": (CSV, {}),
    "tabs": (saved(sep="\t"), {}),
    "whitespace": (saved(sep=" ").replace('" ', '"  \t'), {}),
    "decimal comma": (saved(sep=";", decimal=","), {}),
    "quoted decimal comma": (saved(decimal=","), {}),
    "byte-order mark": ("\ufeff" + CSV, {"features": ["floor area", "town"]}),
    "old line ends": (saved(lineterminator="\r"), {}),
    "empty rows": (with_line(5, ",,\n \n"), {}),
    "title": ("Sales, 2024\nRows,30,\n\n" + CSV, {}),
    "title, by position": ("Sales\n" + CSV, {"target": -1}),
    "letter case": (HEADER.upper() + " \n" + BODY, {}),
    "no header": (BODY, {"target": 3}),
    "title and no header": ("Sales\n" + BODY, {"target": 3}),
    "numbered header": ("0,1,2\n" + BODY, {"target": "2"}),
    "named header line": ("2023,b,2024\n" + BODY, {"target": "2024", "header": 1}),
    "rows end in a separator": (HEADER + "\n" + BODY.replace("\n", ",\n") + ",", {"target": -1}),
    "pandas's index": (saved(index=True), {}),
    "windows": (CSV.encode("cp1252"), {"encoding": "cp1252"}),
    "units skipped": (with_line(2, "m2,,kr"), {"skip": [2]}),
    "thousands": (
        FRAME.assign(**{"floor area": FRAME["floor area"].map("{:,}".format)}).to_csv(index=False),
        {"decimal": "."},
    ),
}


@pytest.mark.parametrize(("content", "settings"), READABLE.values(), ids=READABLE)
def test_reads_the_same_numbers(read, content, settings):
    assert_right(read(content, **settings))


REFUSED = {
    "no file": (None, {}, "there is no file .*houses.csv"),
    "empty": ("", {}, "is empty"),
    "header only": (HEADER, {}, "no rows below"),
    "few rows": ("\n".join([HEADER, *LINES[:5]]), {}, "has 5 rows"),
    "unknown target": (CSV, {"target": "prize"}, "no column 'prize'. Did you mean 'price'"),
    "unknown drop": (CSV, {"drop": ["towns"]}, "`drop`.*Did you mean 'town'"),
    "name without header": (BODY, {}, "No header was found.*position from 1 to 3"),
    "name or position": ("0,1,2\n" + BODY, {"target": 2}, "a name or a position"),
    "repeated name": ("price,town,price\n" + BODY, {}, "2 columns named 'price'"),
    "windows": (CSV.encode("cp1252"), {}, "Set `encoding:`"),
    "unknown encoding": (CSV, {"encoding": "ansi1"}, "not a known encoding"),
    "bare decimal comma": (with_line(9, "1,Lund,4,1"), {}, "line 9: 4 fields"),
    "short header": ("town,price\n" + BODY, {}, "2 names but the rows have 3"),
    "open quote": (with_line(4, '1,"Lund,4'), {}, "line 4: a quote is not closed"),
    "text": (with_line(9, "big,Lund,4"), {}, "line 9, column 'floor area': 'big'"),
    "text after a line break": (with_line(3, '1,"a\nb",4\n\n2,c,x'), {}, "line 6, column 'price'"),
    "infinity": (with_line(9, "inf,Lund,4"), {}, "line 9.*not a finite number"),
    "units": (with_line(2, "m2,,kr"), {}, "'kr'.*add 2 to `skip:`"),
    "totals": (f"{CSV},Total,{FRAME['price'].sum():.3f}", {}, "line 32.*sum of the rows"),
    "comma or thousands": (with_line(9, '"1,234",Lund,4'), {}, "line 9.*'1,234'.*`decimal"),
    "point or thousands": ("a;price\n" + "1.234;5\n870;6\n" * 15, {}, "line 2.*`decimal"),
    "wrong mark": (CSV, {"decimal": ","}, "line 2.*`decimal"),
}


@pytest.mark.parametrize(("content", "settings", "message"), REFUSED.values(), ids=REFUSED)
def test_names_the_cause(read, content, settings, message):
    with pytest.raises(InputError, match=message):
        read(content, **settings)


def test_parquet(read, tmp_path):
    FRAME.set_index("floor area").to_parquet(tmp_path / "houses.parquet")
    assert_right(read(name="houses.parquet"))
    np.testing.assert_array_equal(read(name="houses.parquet", skip=[1]).y, FRAME["price"][1:])


def test_workbook(read, tmp_path):
    with pd.ExcelWriter(tmp_path / "houses.XLSX", engine="openpyxl") as book:
        pd.DataFrame({"Read me": ["Prices in kr"]}).to_excel(book, sheet_name="Notes")
        FRAME.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    data = read(name="houses.XLSX")
    assert_right(data)
    assert json.loads(data.account)["files"][0]["header"] == 3
    assert_right(read(name="houses.XLSX", decimal=","))  # it governs text, not stored numbers


def test_two_sheets_of_data_need_a_choice(read, tmp_path):
    with pd.ExcelWriter(tmp_path / "houses.xlsx") as book:
        FRAME[::-1].to_excel(book, sheet_name="Old", index=False)
        FRAME.to_excel(book, sheet_name="New", index=False)
    with pytest.raises(InputError, match=r"`sheet:`.*'Old', 'New'"):
        read(name="houses.xlsx")
    assert_right(read(name="houses.xlsx", sheet="new"))
    assert_right(read(name="houses.xlsx", sheet=2))


@pytest.mark.parametrize("name", ["houses.xlsx", "houses.parquet"])
def test_a_file_that_is_not_what_its_name_says(read, name):
    with pytest.raises(InputError, match="cannot be read as"):
        read(CSV, name=name)


@pytest.mark.parametrize("limit", ["MAX_CELLS", "MAX_BYTES"])
def test_size_is_checked_before_rows_are_parsed(read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 89)
    with pytest.raises(InputError, match="past the limit of 89"):
        read(with_line(9, "ragged"))


def test_diabetes_is_unscaled():
    data = prepare(Table(kind="table", file="sklearn:diabetes", target="target"))
    np.testing.assert_array_equal(data.x, load_diabetes(scaled=False).data)


def test_shuffled_row_labels_are_no_input(read):
    data = read(FRAME.sample(frac=1, random_state=0).to_csv())
    assert data.sizes["feature"] == X.shape[1]


def test_a_header_of_years_is_not_taken_for_data(read):
    content = "\n".join(["2018,town,2019", *LINES])
    with pytest.raises(InputError, match="header of years"):
        read(content, target=-1)
    np.testing.assert_array_equal(read(content, target=-1, header=1)["y"], FRAME["price"])
