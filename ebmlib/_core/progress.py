"""Progress bars for long computations."""

import os
import sys
import time
from collections.abc import Iterable, Iterator

# Set while the book is built, when cell output goes into a page.
STATIC_BUILD_VARIABLE = "EBMLIB_STATIC"
BAR_DELAY_SECONDS = 1.0


def is_static_build() -> bool:
    """Return whether this process is executing a chapter for the built book."""
    return STATIC_BUILD_VARIABLE in os.environ


def track_progress(step_count: int, label: str) -> Iterable[int]:
    """Return ``range(step_count)``, with a transient bar in a terminal or notebook after 1 s."""
    is_interactive = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if is_static_build() or not is_interactive:
        return range(step_count)
    return _iterate_with_bar(step_count, label)


def _iterate_with_bar(step_count: int, label: str) -> Iterator[int]:
    # tqdm's own delay only hides the bar: in a notebook its widgets would cost every call 10 ms.
    step, deadline = 0, time.monotonic() + BAR_DELAY_SECONDS
    while step < step_count and time.monotonic() < deadline:
        yield step
        step += 1
    if step == step_count:
        return
    from tqdm.auto import tqdm

    with tqdm(desc=label, initial=step, total=step_count, leave=False) as bar:
        try:
            for index in range(step, step_count):
                yield index
                bar.update()
        finally:
            bar.total = bar.n  # after early stopping, a notebook would keep a red, unfinished bar
