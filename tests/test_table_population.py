"""The promises of sampling, on random tables whose target is the row's number."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from frames import prepare_frame

from redescent.config.table import Table
from redescent.data.sample import TEST_PARTS
from redescent.data.table import population
from redescent.errors import InputError


@pytest.fixture
def load(tmp_path):
    def load(frame, test_frame=None, seed=0, **settings):
        table = Table(kind="table", file="t", target="y", **settings)
        data = prepare_frame(frame, table, test_frame)
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.nc"
        data.to_netcdf(path)
        return population.load(path, table, seed), data

    return load


def plain(rows=300):
    a = np.random.default_rng(0).normal(size=rows)
    return pd.DataFrame({"a": a, "y": np.arange(rows, dtype=float)})


def tangled(seed):
    """Groups of uneven size, some of them linked by duplicate inputs."""
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(100, 400))
    frame = plain(rows).assign(g=rng.integers(rows // rng.integers(2, 6), size=rows))
    copies, originals = rng.integers(rows, size=(2, rows // 20))
    frame.loc[copies, "a"] = frame["a"].to_numpy()[originals]
    return frame


def ids(rows):
    return rows.y.astype(int)


@pytest.mark.parametrize("seed", range(10))
def test_promises(load, seed):
    frame = tangled(seed)
    source, data = load(frame, seed=seed, group="g")
    first, parts, tests = source.sample(0, 5, 2000), {}, set()
    for draw in range(12):
        sample, small = source.sample(draw, data.max_n, 2000), source.sample(draw, 5, 2000)
        train, test, common = ids(sample.train), ids(sample.test), ids(sample.common)
        assert len(set(train)) == len(train) == data.max_n
        assert len(set(test)) == len(test) == len(frame) // 5
        assert 0 < len(common) <= len(frame) / 10
        np.testing.assert_array_equal(sample.train.x[:, 0], frame["a"][train])
        np.testing.assert_array_equal(ids(small.train), train[:5])
        np.testing.assert_array_equal(ids(small.test), test)
        np.testing.assert_array_equal(ids(first.common), common)
        for column in ("a", "g"):
            sides = [set(frame[column][rows]) for rows in (train, test, common)]
            assert len(set.union(*sides)) == sum(map(len, sides))
        cluster = data.cluster.values[test]
        assert np.count_nonzero(np.diff(cluster)) == len(set(cluster)) - 1
        for group, part in zip(frame["g"][test], sample.test_part, strict=True):
            assert parts.setdefault(group, part) == part
        tests.add(frozenset(test))
    assert len(tests) == 12
    with pytest.raises(InputError, match=f"at most {data.max_n} training rows"):
        source.sample(0, data.max_n + 1, 2000)


def test_test_size_is_a_bound_that_leaves_training_alone(load):
    source, data = load(plain(308))
    few, many = source.sample(0, 200, 10), source.sample(0, 200, 2000)
    assert (len(few.test.y), len(many.test.y), data.max_n) == (10, 61, 217)
    np.testing.assert_array_equal(few.train.y, many.train.y)


def test_the_seed_changes_the_draws(load):
    one, two = (load(plain(), seed=seed)[0].sample(0, 50, 50) for seed in (1, 2))
    assert set(one.train.y) != set(two.train.y)
    assert set(one.test.y) != set(two.test.y)


def test_halves_of_the_test_set_are_alike_and_parts_are_balanced(load):
    source, _ = load(plain())
    samples = [source.sample(draw, 2, 2000) for draw in range(100)]
    rows = np.array([ids(sample.test) for sample in samples])
    assert abs(rows[:, :30].mean() - rows[:, 30:].mean()) < 9  # four standard errors
    part = dict(zip(rows.flat, np.concatenate([s.test_part for s in samples]), strict=True))
    sizes = np.bincount(list(part.values()))
    assert (len(sizes), sizes.min(), sizes.max()) == (TEST_PARTS, 11, 12)


def test_groups_larger_than_the_common_set(load):
    source, _ = load(plain().assign(g=np.arange(300) // 50), group="g")
    sample = source.sample(0, 100, 2000)
    (group,) = set(ids(sample.common) // 50)
    assert len(sample.common.y) == 30
    assert group not in {*ids(sample.train) // 50, *ids(sample.test) // 50}


def test_gaps_are_filled_from_training_rows_only(load):
    frame = plain().assign(b=lambda f: (f["y"] ** 2).where(f["y"] % 3 > 0))
    sample = load(frame)[0].sample(0, 20, 2000)
    median = frame["b"][ids(sample.train)].median()
    for rows in (sample.train, sample.test, sample.common):
        np.testing.assert_array_equal(rows.x[:, 1], frame["b"][ids(rows)].fillna(median))


def test_an_input_that_no_training_row_has_is_zero(load):
    frame = plain()
    train = ids(load(frame)[0].sample(0, 10, 2000).train)
    frame["b"] = (frame["y"] ** 2).drop(train)
    assert not load(frame)[0].sample(0, 10, 2000).test.x[:, 1].any()


def test_label_noise_is_paired_across_levels_and_sizes(load):
    def noise(sd, n, draw=0):
        train = load(plain(), label_noise=sd, noise_sd=0)[0].sample(draw, n, 2000).train
        return train.y - train.f

    unit = noise(1, 200)
    assert unit.std() == pytest.approx(1, abs=0.2)
    np.testing.assert_allclose(noise(3, 50), 3 * unit[:50], atol=1e-9)
    assert not np.allclose(noise(1, 200, draw=1), unit)


def test_a_test_file_loses_rows_linked_to_training(load):
    frame = plain().assign(g=np.arange(300) // 2)
    frame.loc[200, "a"], frame.loc[202, "g"] = frame.loc[0, "a"], 7
    test_frame = frame[200:].rename(columns=str.upper).iloc[:, ::-1]
    source, data = load(frame[:200], test_frame, group="g")
    sample = source.sample(0, 200, 2000)
    assert sorted(ids(sample.train)) == list(range(200))
    assert sorted([*ids(sample.test), *ids(sample.common)]) == list(range(203, 300))
    assert json.loads(data.account)["rows"]["linked_to_training"] == 3


def test_a_table_left_on_disk_gives_the_same_rows(load, monkeypatch):
    frame = plain().assign(b=lambda f: -f["a"])
    held = load(frame)[0].sample(0, 50, 50)
    monkeypatch.setattr(population, "_BLOCK_CELLS", 64)
    monkeypatch.setattr(population, "_NEAR_CELLS", 8)
    read = load(frame)[0].sample(0, 50, 50)
    for side in ("train", "test", "common"):
        np.testing.assert_array_equal(getattr(read, side).x, getattr(held, side).x)


def test_training_jobs_do_not_import_the_reader():
    code = "import sys, redescent.data.table.population; print(*sys.modules)"
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    modules = subprocess.check_output([sys.executable, "-c", code], env=env, text=True).split()
    assert not {"pandas", "xarray", "pyarrow", "scipy"} & set(modules)
