"""The bar, its plain lines, and the time left."""

import io
import sys
import time

import pytest

from redescent.runtime import progress
from redescent.runtime.step import Step

SHORT, LONG = (Step("train_block", "f", [f"runs/{s}.nc"], seconds=s) for s in (10, 90))


def test_the_time_left_goes_from_the_planned_pace_to_the_seen_one():
    assert progress.seconds_left(done=0, total=100, spent=0, cores=4) == 25
    assert progress.seconds_left(done=60, total=100, spent=15, cores=4) == 10  # as planned
    assert progress.seconds_left(done=0.1, total=100, spent=5, cores=1) < 200  # not 5,000
    assert progress.seconds_left(done=90, total=100, spent=270, cores=1) == pytest.approx(30, 0.1)


def test_a_running_step_counts_by_its_last_epoch(tmp_path):
    assert progress.share_done(LONG, tmp_path) == 0
    (log := progress.log_of(LONG, tmp_path)).parent.mkdir(parents=True)
    log.write_text("Resuming after epoch 1\nepoch 2 of 8, 9 s left\nepoch 6 of 8, 3 s left\n")
    assert progress.share_done(LONG, tmp_path) == 0.75


@pytest.mark.parametrize(("is_terminal", "shown"), [(True, "\r 55% |"), (False, "55% of the work")])
def test_steps_weigh_by_their_cost_and_only_a_terminal_gets_a_bar(monkeypatch, is_terminal, shown):
    monkeypatch.setattr(sys, "stderr", stream := io.StringIO())
    monkeypatch.setattr(stream, "isatty", lambda: is_terminal)
    monkeypatch.setattr(progress, "BAR_SECONDS", 0.01)
    monkeypatch.setattr(progress, "FIRST_LINE_SECONDS", 0.01)
    with progress.Progress(lambda: [(SHORT, 1), (LONG, 0.5)], cores=1):
        deadline = time.monotonic() + 20
        while "left" not in stream.getvalue() and time.monotonic() < deadline:
            time.sleep(0.01)
    assert shown in stream.getvalue()
    assert ("\r" in stream.getvalue()) == is_terminal
