"""Every exercise, experiment and numeric answer of the built book, run in the page."""

import pytest

from ebmlib.lessons._check import get_numeric_answers
from ebmlib.publish import source
from ebmlib.publish.runtime.notebooks import read_live_cells
from tests.browser import live
from tests.browser.pages import assert_no_errors, open_tab


def list_cells(kind):
    return [
        pytest.param(path, cell, id=f"{path.stem}-{index if kind == 'experiment' else cell.name}")
        for path in source.list_notebooks()
        for index, cell in read_live_cells(path).items()
        if cell.kind == kind
    ]


@pytest.fixture(scope="module")
def shared_tab(browser, site, tmp_path_factory):
    live.require_runtime(site)
    path = live.combine_pages(site, tmp_path_factory.mktemp("cells"), live.CELL_CLASSES)
    return open_tab(browser, path.as_uri())


@pytest.fixture
def element(shared_tab, path, cell):
    locator = live.locate_cell(shared_tab.locator(f'[id="{path.stem}"]'), cell.name)
    assert locator.count() == 1, "The built page lacks this cell. Run: make book"
    yield locator
    assert_no_errors(shared_tab)


@pytest.mark.parametrize(("path", "cell"), list_cells("exercise"))
def test_exercise_stub_fails_and_solution_passes(element, path, cell):
    outcome, message = live.run_cell(element)
    assert (outcome, message[:13]) == ("failed", "Not tried yet"), message
    solution = f"{live.find_solution(path, cell.name)}\n\ncheck({cell.name})"
    outcome, message = live.run_cell(element, solution)
    assert outcome == "passed", message


@pytest.mark.parametrize(("path", "cell"), list_cells("experiment"))
def test_experiment_runs_alone_and_shows_output(element, path, cell):
    assert live.run_cell(element) == ("", "")
    assert element.locator(".ebm-output > *").count() > 0
    decode_images = "images => Promise.all(images.map((image) => image.decode()))"
    element.locator(".ebm-output img").evaluate_all(decode_images)


@pytest.mark.parametrize(("path", "cell"), list_cells("numeric-answer"))
def test_numeric_answer_accepts_only_the_native_value(element, path, cell):
    answer = get_numeric_answers()[cell.name]
    expected = float(answer.compute())
    assert live.submit_number(element, repr(expected + 2 * answer.within + 1e-6))[0] == "failed"
    assert live.submit_number(element, repr(expected).replace("-", "−"))[0] == "passed"
