"""YAML that would be misread is refused, with its line."""

import pytest

from redescent.__main__ import launch
from redescent.config.files import parse
from redescent.errors import InputError

LEVELS = [f"k{i}: &k{i} {{{', '.join(f'a{j}: *k{i - 1}' for j in range(9))}}}" for i in range(1, 9)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("studies: {}\nseed: 1\nstudies: {}", "line 3: `studies` is given twice, first on line 1"),
        ("a:\n  - {draws: 1, 'draws': 2}", "line 2: `draws` is given twice"),
        ("sample_sizes: [010, 020]", "line 1: YAML would read 010 as 8"),
        ("\nepochs: 1:30", "line 2: YAML would read 1:30 as 90"),
        ("\n".join(["k0: &k0 1", *LEVELS]), "over 1,000,000 values"),
        ("a: &a [*a]", "alias holds itself"),
        ("a: " + "[" * 2000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse(text, "own.yaml")


def test_merges_and_harmless_zeros_are_read():
    read = parse("a: &a {n: 007, m: 0.010}\nb: {<<: *a, n: 0, t: '010'}", "own.yaml")
    assert read == {"a": {"n": 7, "m": 0.01}, "b": {"n": 0, "m": 0.01, "t": "010"}}


@pytest.mark.parametrize("option", ["--directory {}", "--directory={}", "-d {}"])
def test_the_config_is_looked_for_in_the_directory_that_is_given(tmp_path, option):
    (file := tmp_path / "redescent.yaml").write_text("run: []")
    assert launch(option.format(tmp_path).split())[:2] == ["--configfile", str(file)]
