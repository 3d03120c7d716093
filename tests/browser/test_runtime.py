"""The editors of one real chapter, as a reader uses them."""

import re
import time

import nbformat
import pytest
from playwright.sync_api import expect

from ebmlib.publish import source
from ebmlib.publish.runtime.wheel import get_wheel_name
from tests.browser import live
from tests.browser.pages import TIMEOUT_MS, assert_no_errors, open_tab

PAGE = "book/02-memories.html"
NOTEBOOK_PATH = source.ROOT / "book/02-memories.ipynb"
EXERCISE = "forget_pattern"
SOLUTION = f"{live.find_solution(NOTEBOOK_PATH, EXERCISE)}\n\ncheck({EXERCISE})"

# An exercise is interrupted after 10 s, and its worker is terminated after 13 s. Tests wait less.
SHORTEN_TIMEOUTS = """() => {
  const { setTimeout } = window, { postMessage } = Worker.prototype;
  window.setTimeout = (callback, delay) => setTimeout(callback, delay === 13_000 ? 4000 : delay);
  Worker.prototype.postMessage = function (message) {
    const parameters = message.parameters.map((value) => (value === 10_000 ? 1000 : value));
    postMessage.call(this, { ...message, parameters });
  };
  return () => {
    window.setTimeout = setTimeout;
    Worker.prototype.postMessage = postMessage;
  };
}"""


@pytest.fixture(scope="module")
def shared_tab(browser, site):
    live.require_runtime(site)
    return open_tab(browser, (site / PAGE).as_uri())


@pytest.fixture
def tab(shared_tab):
    yield shared_tab
    assert_no_errors(shared_tab)


@pytest.fixture
def exercise(tab):
    return live.locate_cell(tab, EXERCISE)


@pytest.fixture
def experiment(tab):
    return tab.locator(".tag_experiment").first


@pytest.fixture
def short_timeouts(tab, exercise):
    live.run_cell(exercise, SOLUTION)  # the first run imports the tests
    restore_timeouts = tab.evaluate_handle(SHORTEN_TIMEOUTS)
    yield
    restore_timeouts.evaluate("restore => restore()")


def test_editor_runs_on_shift_enter_and_never_traps_the_keyboard(tab, exercise):
    exercise.locator(".cell_input").click()
    editor = exercise.locator(".cm-content")
    expect(editor).to_be_focused()
    editor.press("ControlOrMeta+a")
    tab.keyboard.type("if 1:\nprint(6 / 3)")  # Sphinx binds "/" to its search box
    tab.keyboard.press("Shift+Enter")
    assert live.read_result(exercise) == ("failed", f"✗ Define a function named {EXERCISE}.")
    assert exercise.locator(".ebm-output").inner_text().strip() == "2.0"
    tab.keyboard.press("Tab")
    expect(exercise.get_by_role("button", name="Run")).to_be_focused()
    editor.press("Shift+Tab")
    expect(editor).not_to_be_focused()


def test_error_marks_the_readers_line(experiment):
    outcome, message = live.run_cell(experiment, "x = 1\ny = x / 0\nprint(y)")
    assert (outcome, message.splitlines()[0]) == ("error", "line 2: y = x / 0")
    assert experiment.locator(".ebm-error-line").inner_text() == "y = x / 0"


def test_missing_import_error_suggests_notebook(experiment):
    _, message = live.run_cell(experiment, "import matplotlib.pyplot as plt")
    assert "matplotlib is not available in the page" in message
    assert "notebook" in message


def test_page_has_autograd_and_the_digits(experiment):
    code = (
        "import sys, ebmlib as ebm\nprint('autograd' in sys.modules)\n"
        "import autograd, autograd.numpy as anp\n"
        "print(autograd.grad(anp.sin)(0.0), ebm.datasets.digits().sum())"
    )
    assert live.run_cell(experiment, code) == ("", "")
    assert experiment.locator(".ebm-output").inner_text().split() == ["False", "1.0", "561718"]


def test_output_stays_text(tab, experiment):
    markup = '<img src=x onerror="window.isInjected = true"> \\(x\\) </script>'
    code = (
        f"from ebmlib.figures import show_images\ntext = {markup!r}\nprint(text)\n"
        "show_images([[0, 1]], titles=[text], alt=text)\nraise ValueError(text)"
    )
    assert markup in live.run_cell(experiment, code)[1]
    assert experiment.locator(".ebm-text").text_content() == f"{markup}\n"
    assert experiment.locator(".ebm-cell-ui img").get_attribute("alt") == markup
    assert tab.evaluate("window.isInjected") is None


def test_timeout_interrupts_an_endless_answer_at_its_line(exercise, short_timeouts):
    code = f"def {EXERCISE}(weights, pattern):\n    while True: pass\ncheck({EXERCISE})"
    outcome, message = live.run_cell(exercise, code)
    assert outcome == "error"
    assert message.startswith("Stopped after 10 seconds")
    assert "line 2: while True: pass" in message


def test_timeout_terminates_code_that_ignores_the_interrupt(exercise, short_timeouts):
    code = "import itertools\nsum(itertools.repeat(0))"  # one native call that never returns
    assert live.run_cell(exercise, code)[1].startswith("Stopped after 10 seconds")


def test_stop_ends_a_run_and_the_next_run_works(experiment):
    live.set_source(experiment, "print('started')\nwhile True: print('again')")
    experiment.get_by_role("button", name="Run").click()
    expect(experiment.locator(".ebm-output")).to_contain_text("stops", timeout=TIMEOUT_MS)
    start_time = time.monotonic()
    experiment.get_by_role("button", name="Stop").click()
    live.read_result(experiment)
    assert time.monotonic() - start_time < 15  # the timeout is 30 seconds
    expect(experiment.locator(".ebm-status")).to_have_text("Stopped.")
    assert live.run_cell(experiment, "6 * 7") == ("", "")
    assert experiment.locator(".ebm-output").inner_text().strip() == "42"


def test_reset_restores_the_source_and_can_be_undone(experiment):
    live.set_source(experiment, "my_work = 1")
    experiment.get_by_role("button", name="Reset").click()
    editor = experiment.locator(".cm-content")
    expect(editor).to_contain_text("import numpy")
    editor.press("ControlOrMeta+z")
    expect(editor).to_have_text("my_work = 1")


def test_answers_persist_after_reload_and_appear_in_download(tab, site, exercise):
    numeric = live.locate_cell(tab, "four_unit_weight")
    assert live.run_cell(exercise, SOLUTION)[0] == "passed"
    assert live.submit_number(numeric, "−1/2")[0] == "passed"
    exercise_count = tab.locator(".tag_exercise, .tag_numeric-answer").count()
    tab.goto((site / "book/01-energy.html").as_uri())
    badge = tab.locator('.bd-docs-nav a[href="02-memories.html"] .ebm-progress')
    expect(badge).to_have_text(f"2/{exercise_count}")

    tab.goto((site / PAGE).as_uri())
    exercise.scroll_into_view_if_needed()
    expect(exercise.locator(".cm-content")).to_contain_text("np.outer")
    assert live.read_result(exercise)[0] == live.read_result(numeric)[0] == "passed"
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download my answers").click()
    assert download.value.suggested_filename == NOTEBOOK_PATH.name
    notebook = nbformat.read(download.value.path(), as_version=4)
    nbformat.validate(notebook)
    sources = [cell.source for cell in notebook.cells]
    assert len(sources) == len(nbformat.read(NOTEBOOK_PATH, as_version=4).cells) + 1
    assert get_wheel_name() in sources[0]
    assert SOLUTION in sources
    assert any('check_answer("four_unit_weight", "−1/2")' in text for text in sources)

    live.set_source(exercise, "pass")
    expect(tab.locator(".bd-docs-nav .ebm-progress")).to_have_text(f"1/{exercise_count}")


@pytest.mark.parametrize("selector", [".ebm-download button", 'a[href*="_sources/"]'])
def test_download_links_to_pages_of_site(browser, site, served, selector):
    live.require_runtime(site)
    tab = open_tab(browser, f"{served}/{PAGE}?figure=1")
    with tab.expect_download() as download:
        tab.locator(selector).dispatch_event("click")
    cells = nbformat.read(download.value.path(), as_version=4).cells
    markdown = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    names = re.findall(rf"\]\(<{re.escape(served)}/(book/[\w-]+\.html)[#>]", markdown)
    assert names
    assert all((site / name).is_file() for name in names)
    assert not re.search(r"\]\([\w-]+\.(ipynb|md)", markdown)
    tab.close()


def test_runtime_loads_on_first_use_under_a_server_path(browser, site, served):
    live.require_runtime(site)
    tab = open_tab(browser, f"{served}/{PAGE}", width=375, height=667)
    entries = tab.evaluate("performance.getEntriesByType('resource').map((e) => e.toJSON())")
    sizes = [entry["decodedBodySize"] for entry in entries if "/runtime/" in entry["name"]]
    assert len(sizes) == 2
    assert sum(sizes) < 25_000

    exercise = live.locate_cell(tab, EXERCISE)
    live.set_source(exercise, SOLUTION)
    exercise.get_by_role("button", name="Run").click()
    expect(exercise.locator("progress")).to_be_visible()
    assert live.read_result(exercise)[0] == "passed"
    assert tab.evaluate("document.documentElement.scrollWidth") <= 375
    assert_no_errors(tab)
    tab.close()


def test_site_has_the_wheel_and_install_notes(site):
    assert (site / "_static" / get_wheel_name()).is_file()
    for path in source.list_notebooks():
        notebook = nbformat.read(site / "_sources/book" / path.name, as_version=4)
        assert get_wheel_name() in notebook.cells[0].source
