import sys
from itertools import count
from unittest.mock import Mock

import pytest
import tqdm.auto
import tqdm.notebook

from ebmlib._core import progress
from ebmlib._core.progress import STATIC_BUILD_VARIABLE, track_progress


@pytest.mark.parametrize("is_static_build", [False, True])
@pytest.mark.parametrize("is_terminal", [False, True])
def test_track_progress_draws_only_in_a_terminal(is_terminal, is_static_build, monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.delenv(STATIC_BUILD_VARIABLE, raising=False)
    if is_static_build:
        monkeypatch.setenv(STATIC_BUILD_VARIABLE, "1")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setattr(progress, "BAR_DELAY_SECONDS", 0)
    assert list(track_progress(3, "training")) == [0, 1, 2]
    assert ("training" in capsys.readouterr().err) == (is_terminal and not is_static_build)


@pytest.fixture
def notebook_bars(monkeypatch):
    """The notebook bars that are created, under a clock that advances 0.3 s at each reading."""
    bars = []

    def create_bar(**options):
        bars.append(tqdm.notebook.tqdm(**options))
        return bars[-1]

    monkeypatch.delenv(STATIC_BUILD_VARIABLE, raising=False)
    monkeypatch.setattr(progress, "sys", Mock(modules=["ipykernel"]))
    monkeypatch.setattr(progress, "time", Mock(monotonic=count(0, 0.3).__next__))
    monkeypatch.setattr(tqdm.auto, "tqdm", create_bar)
    return bars


@pytest.mark.parametrize(("step_count", "bar_count"), [(0, 0), (3, 0), (4, 1), (9, 1)])
def test_track_progress_creates_a_bar_only_after_the_delay(notebook_bars, step_count, bar_count):
    assert list(track_progress(step_count, "training")) == list(range(step_count))
    assert [bar.n for bar in notebook_bars] == [step_count] * bar_count


def test_track_progress_removes_its_bar_after_early_stopping(notebook_bars):
    for step in track_progress(9, "training"):
        if step == 5:
            break
    (bar,) = notebook_bars
    assert bar.container.comm is None
