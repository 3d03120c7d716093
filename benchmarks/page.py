"""Python in the page, in Chromium from disk: size, latency, frame rates and the sweep kernel.

It reads the built book in _build/html. Times are by the wall clock, so use an idle machine.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from ebmlib.publish import source
from ebmlib.publish.browser import QUIET_FLAGS, find_browser
from ebmlib.publish.runtime.assets import RUNTIME_DIRECTORY
from tests.browser import live
from tests.browser.pages import open_tab

SITE = source.ROOT / "_build/html"
CHAPTER, EXERCISE = "02-memories", "forget_pattern"
KERNEL_WORKLOADS = {
    "128 × 128 lattice, 1 chain": (
        "net, chain_count, sweeps, temperature = ebm.datasets.make_ising_lattice((128, 128)), "
        "1, 200, 2.3"
    ),
    "32 × 32 lattice, 64 chains": (
        "net, chain_count, sweeps, temperature = ebm.datasets.make_ising_lattice((32, 32)), "
        "64, 300, 2.3"
    ),
    "dense, 100 units, 20 chains": (
        "weights = np.triu(np.random.default_rng(0).integers(-9, 10, (100, 100)), 1)\n"
        "net, chain_count, sweeps, temperature = ebm.Network(weights + weights.T), 20, 2000, 15"
    ),
}
_KERNEL_SOURCE = """import time, zlib, numpy as np, ebmlib as ebm
{workload}
states, durations = net.random_states(chain_count, rng=0), []
for _ in range(7):
    start = time.perf_counter()
    result = ebm.sample(net, states, sweeps=sweeps, temperature=temperature, rng=1)
    durations.append(time.perf_counter() - start)
measurement = min(durations), zlib.crc32(result.astype(np.int8).tobytes())
print(*measurement)
"""
_TIME_RUN = """async (cell) => {
  const startTime = performance.now();
  cell.querySelector(".ebm-primary").click();
  while (cell.dataset.state !== "idle") await new Promise((resolve) => setTimeout(resolve, 2));
  return (performance.now() - startTime) / 1000;
}"""


def format_row(name: str, value: float, unit: str, target: float, is_minimum: bool = False) -> str:
    is_met = value >= target if is_minimum else value <= target
    limit = f"{'at least' if is_minimum else 'at most'} {target:g}{unit}"
    return f"| {name} | {value:.3g}{unit}{'' if is_met else ' (missed)'} | {limit} |"


def measure_cells(browser: Browser) -> Iterator[str]:
    tab = open_tab(browser, (SITE / f"book/{CHAPTER}.html").as_uri())
    cell = live.locate_cell(tab, EXERCISE)
    live.set_source(cell, live.find_solution(source.ROOT / f"book/{CHAPTER}.ipynb", EXERCISE))
    yield format_row("first click to a verdict", cell.evaluate(_TIME_RUN), " s", 5)
    durations = sorted(cell.evaluate(_TIME_RUN) for _ in range(5))
    assert live.read_result(cell)[0] == "passed"
    yield format_row("later clicks, median", durations[2], " s", 0.3)

    cell = tab.locator(".tag_experiment").first
    for name, workload in KERNEL_WORKLOADS.items():
        code, namespace = _KERNEL_SOURCE.format(workload=workload), {"print": lambda *_: None}
        assert live.run_cell(cell, code) == ("", "")
        seconds, checksum = cell.locator(".ebm-output").inner_text().split()
        exec(code, namespace)
        native_seconds, native_checksum = namespace["measurement"]
        assert int(checksum) == native_checksum, f"{name}: the states differ from native"
        label = f"`sample` against native, with identical states: {name}"
        yield format_row(label, float(seconds) / native_seconds, "×", 3)
    tab.close()


def measure_exercises(browser: Browser, directory: Path) -> Iterator[str]:
    """Time the check of every worked solution, once Python has started."""
    path = live.combine_pages(SITE, directory, ["tag_exercise"])
    tab, durations = open_tab(browser, path.as_uri()), {}
    for marker in tab.locator("[data-kind=exercise]").all():
        name, page = marker.get_attribute("data-name"), marker.get_attribute("data-page")
        cell = live.locate_cell(tab, name)
        live.run_cell(cell, live.find_solution(source.ROOT / f"book/{page}.ipynb", name))
        durations[name] = cell.evaluate(_TIME_RUN)
    slowest = max(durations, key=durations.__getitem__)
    label = f"later clicks, slowest of {len(durations)} solutions (`{slowest}`)"
    yield format_row(label, durations[slowest], " s", 0.3)
    tab.close()


def measure_labs(browser: Browser, directory: Path) -> Iterator[str]:
    path = live.combine_pages(SITE, directory, ["ebm-lab"])
    tab = open_tab(browser, path.as_uri(), width=800, height=1000)
    for figure in tab.locator(".ebm-lab").all():
        live.start_lab(figure)
        rates = live.measure_frame_rates(figure)
        control = min(rates, key=rates.__getitem__)
        page = figure.evaluate("figure => figure.parentElement.id")
        label = f"lab in {page}, slowest control ({control})"
        yield format_row(label, rates[control], " frames/s", 30, is_minimum=True)
    tab.close()


def generate_report() -> Iterator[str]:
    runtime_directory = SITE / "_static" / RUNTIME_DIRECTORY
    if not runtime_directory.is_dir():
        yield "The page's rows are left out. To run them: make book"
        return
    yield "| Python in the page | measured | target |"
    yield "| --- | --: | --- |"
    paths = [*runtime_directory.glob("runtime.*"), *runtime_directory.glob("assets/*")]
    yield format_row("runtime size", sum(path.stat().st_size for path in paths) / 1e6, " MB", 20)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as directory:
        browser = playwright.chromium.launch(executable_path=find_browser(), args=QUIET_FLAGS)
        time.sleep(2)  # the browser's own start-up work would compete with the first click
        yield from measure_cells(browser)
        yield from measure_exercises(browser, Path(directory))
        yield from measure_labs(browser, Path(directory))
