"""What could be misread is refused by name, and what leaves no doubt is read."""

import numpy as np
import pandas as pd
import pytest
from frames import prepare_frame

from redescent.api.frames import saved
from redescent.config.table import Table
from redescent.data.table.prepare import prepare
from redescent.errors import InputError

RNG = np.random.default_rng(0)
BASE = pd.DataFrame({"a": RNG.normal(5, size=300), "y": RNG.normal(40, 3, 300)}).round(2)


def table(file="t", **settings):
    return Table(kind="table", file=str(file), **{"target": "y", **settings})


@pytest.mark.parametrize("column", ["b", "y"])
@pytest.mark.parametrize("codes", [[-999], [9999], [-1], [-200], [1e20], [-999, -998]])
def test_a_missing_code_is_refused_until_the_user_decides(column, codes):
    frame = BASE.assign(b=BASE["y"].to_numpy()[::-1])
    frame.loc[:5, column] = np.resize(codes, 6)
    with pytest.raises(InputError, match=rf"row 1, column '{column}'.*`missing: .*`not_missing:"):
        prepare_frame(frame, table())
    real, missing = (prepare_frame(frame, table(**{k: codes})) for k in ("not_missing", "missing"))
    np.testing.assert_array_equal(np.c_[real.x[:, 0], real.y, real.x[:, 1]], frame)
    assert not np.isin(np.c_[missing.x, missing.y], codes).any()


ORDINARY = {
    "zero-inflated": lambda rng: rng.normal(500, size=300) * rng.integers(2, size=300),
    "capped": lambda rng: np.minimum(rng.lognormal(5.5, 1.5, 300), 999),
    "heavy-tailed, copied": lambda rng: np.tile(rng.pareto(1, 150), 2),
    "doses": lambda rng: rng.choice([0, 1, 10, 100, 1000], 300),
    "rounding": lambda rng: rng.choice([0.3, 0.1 + 0.2, 0.5], 300),
    "signs": lambda rng: rng.choice([-1, 0, 1], 300),
    "counts": lambda rng: rng.negative_binomial(0.3, 0.05, 300),
}


@pytest.mark.parametrize("make", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_columns_hold_no_code(make):
    for values in map(make, map(np.random.default_rng, range(5))):
        np.testing.assert_array_equal(prepare_frame(BASE.assign(b=values), table()).x[:, 1], values)


def test_a_column_constant_but_for_rounding_is_constant():
    frame = BASE.assign(b=[0.3, 0.1 + 0.2] * 150)
    assert list(prepare_frame(frame, table()).feature) == ["a"]
    assert np.ptp(prepare_frame(frame, table(features=["a", "b"])).x.values[:, 1]) == 0
    with pytest.raises(InputError, match=r"is 0\.3 in every row"):
        prepare_frame(frame, table(target="b"))


@pytest.mark.parametrize("header", ["a,y,\n", "a,,y\n", ""])
@pytest.mark.parametrize("split", [0, 1])
def test_a_decimal_comma_among_commas(tmp_path, header, split):
    cells = BASE.map("{:.2f}".format)
    cells.iloc[:, split] = cells.iloc[:, split].str.replace(".", ",")
    (tmp_path / "t.csv").write_text(header + "\n".join(cells["a"] + "," + cells["y"]))
    with pytest.raises(InputError, match="split at a decimal comma"):
        prepare(table(tmp_path / "t.csv", target=-1))


@pytest.mark.parametrize("marks", [",.", ".,"])
def test_a_number_with_both_marks_settles_them(tmp_path, marks):
    frame = BASE.assign(a=(200 * BASE["a"]).round() + 0.25)
    text = frame.map(lambda value: f"{value:,}".translate(str.maketrans(",.", marks)))
    text.to_csv(tmp_path / "t.csv", index=False)
    np.testing.assert_array_equal(prepare(table(tmp_path / "t.csv")).x[:, 0], frame["a"])


def test_a_test_file_needs_the_target():
    with pytest.raises(InputError, match="A test file needs the target"):
        prepare_frame(BASE, table(), BASE[["a"]])


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("t.arff", b"@data\n1,2", "ARFF"),
        ("t.txt", b"% Sums, made up\n@RELATION sums\n", "ARFF"),
        ("t.data", b'[{"a": 1}]', "JSON"),
        ("t.csv.gz", b"\x1f\x8b", "compressed"),
    ],
)
def test_other_formats_are_named(tmp_path, name, content, kind):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"is an? {kind}"):
        prepare(table(tmp_path / name))


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_hidden_sheets_are_passed_over(tmp_path, state):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        BASE[:30].to_excel(book, sheet_name="Old", index=False)
        BASE[30:60].to_excel(book, sheet_name="New", index=False)
        book.sheets["Old"].sheet_state = state
    np.testing.assert_array_equal(prepare(table(tmp_path / "t.xlsx")).y, BASE["y"][30:60])


def test_every_kind_of_pandas_column(tmp_path):
    counts = np.arange(300) % 3
    frame = BASE.assign(
        sparse=pd.arrays.SparseArray(counts),
        labelled=pd.Categorical(counts),
        nullable=pd.array(counts, "Int64"),
        half=counts.astype("float16"),
        band=pd.cut(counts, [-1, 0, 1, 2]),
        interval=pd.arrays.IntervalArray.from_arrays(counts, counts + 1),
        month=pd.period_range("2000-01", periods=300, freq="M"),
    )
    x = prepare(table(saved(frame, tmp_path))).x[:, 1:]
    np.testing.assert_array_equal(x, np.column_stack([counts] * 4 + [np.eye(3)[counts]] * 2))
