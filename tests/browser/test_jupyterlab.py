"""Figures and labs under a kernel, in a private JupyterLab."""

import os
import re

import nbformat
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect

from ebmlib._core.progress import STATIC_BUILD_VARIABLE
from ebmlib.publish.handouts import copy_notebooks
from tests.browser.lab import open_jupyterlab, open_notebook, run_notebook, write_notebook
from tests.browser.pages import NOTEBOOKS

expect.set_options(timeout=60_000)

SLOW_FIGURE = """
import time
from ebmlib.figures import Scene, Slider, canvas, explore

positions = []

def draw(k):
    time.sleep(0.5)
    positions.append(k)
    return f"at {k} after {len(positions)} calls"

explore(Scene(draw, canvas(height=1)), k=Slider("k", range(41)), title="", caption="", alt="")
"""
LONG_FIT = """
import time, ebmlib as ebm

ebm.RBM(2, epochs=8).fit([[0, 1], [1, 0]], watch=lambda _: time.sleep(0.4))
"""
LAB_CELLS = [
    """
import ebmlib as ebm
from ebmlib.figures import show_images
from ebmlib.figures.sketchpad import Sketchpad

pad = Sketchpad(ebm.HopfieldMemory((16, 16), rule="projection"), rng=0)
pad
""",
    """
pad.pattern = ebm.datasets.pictures()[0]
pad.store()
pad.clear()
show_images(pad.memory.patterns)
""",
]


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("notebooks")
    copy_notebooks(directory)
    write_notebook(directory / "slow.ipynb", SLOW_FIGURE)
    write_notebook(directory / "long.ipynb", LONG_FIT)
    write_notebook(directory / "lab.ipynb", *LAB_CELLS)
    return directory


@pytest.fixture(scope="module")
def tab(browser, directory):
    with open_jupyterlab(browser, directory) as tab:
        yield tab


def test_explore_slider_redraws_its_figure(tab, directory):
    run_notebook(tab, "01-energy.ipynb")
    text = (directory / "01-energy.ipynb").read_text("utf-8")
    expect(tab.locator(".ebm-live")).to_have_count(text.count("explore("))
    expect(tab.locator(".ebm-lab-view")).to_have_count(text.count("show_lab("))
    figure = tab.locator(".ebm-live:has(.noUi-handle)").first
    image = figure.locator("img").first
    before = image.screenshot(), image.get_attribute("src")
    handle = figure.locator(".noUi-handle").first
    is_at_start = handle.get_attribute("aria-valuenow") == handle.get_attribute("aria-valuemin")
    handle.press("ArrowRight" if is_at_start else "ArrowLeft")
    expect(image).not_to_have_attribute("src", before[1])
    assert image.screenshot() != before[0]


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_markdown_renders_every_directive(tab, directory, name):
    notebook = nbformat.read(directory / f"{name}.ipynb", as_version=4)
    notebook.cells = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    nbformat.write(notebook, directory / f"{name}-markdown.ipynb")
    open_notebook(tab, f"{name}-markdown.ipynb")
    cells = tab.locator(".jp-MarkdownCell")
    expect(cells).to_have_count(len(notebook.cells))
    expect(cells.last.locator(".myst p").first).to_be_attached()
    expect(tab.locator(".jp-MarkdownCell:not(:has(.myst))")).to_have_count(0)
    text = "\n".join(cells.locator(".myst").all_inner_texts())
    assert not re.findall(r".*(?::::|\{eq\}|\$\$|:class:|:label:|Unknown Directive|\?\?).*", text)
    assert tab.locator(".katex-error").count() == 0


def test_lab_stores_corrupts_and_recalls_a_drawing(tab):
    run_notebook(tab, "lab.ipynb")
    view = tab.locator(".ebm-lab-view")
    pad = view.locator(".ebm-lab-pad canvas")

    def press_button(label, expected_text):
        view.get_by_role("button", name=label, exact=True).click()
        expect(view.locator(".ebm-lab-readout")).to_contain_text(expected_text)
        expect(view).to_have_attribute("aria-busy", "false")
        return pad.evaluate("canvas => canvas.toDataURL()")

    # The second cell stored a pattern after the lab was shown.
    expect(view.locator(".ebm-lab-readout")).to_contain_text("1 of 1")
    expect(tab.locator(".ebm-still").first).to_be_hidden()
    pad.drag_to(pad, source_position={"x": 20, "y": 300}, target_position={"x": 300, "y": 40})
    drawing = press_button("Store", "2 of 2")
    assert press_button("Corrupt", "Unstable units") != drawing
    assert press_button("Recall", "At rest in a stored pattern") == drawing
    view.locator(".ebm-lab-pad").press("ArrowDown")  # JupyterLab would select the next cell
    view.locator(".ebm-lab-pad").press("Space")
    expect(view.locator(".ebm-lab-readout")).to_contain_text("Unstable units: 1.")
    assert tab.locator("img.ebm-display").evaluate("image => image.naturalWidth") > 0


def test_saved_notebook_shows_stills_without_its_kernel(tab, directory):
    notebook = nbformat.read(directory / "lab.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(SLOW_FIGURE))
    environment = {
        name: value for name, value in os.environ.items() if name != STATIC_BUILD_VARIABLE
    }
    NotebookClient(notebook, store_widget_state=False).execute(env=environment)
    nbformat.write(notebook, directory / "saved.ipynb")
    open_notebook(tab, "saved.ipynb")
    images = tab.locator(".ebm-still img, img.ebm-display")
    expect(images).to_have_count(4)
    for image in images.all():
        expect(image).to_be_visible()
        assert image.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
    expect(tab.get_by_text("A memory recalls your own drawings.")).to_be_visible()


def test_explore_slider_skips_stale_positions(tab):
    run_notebook(tab, "slow.ipynb")
    track = tab.locator(".noUi-base").bounding_box()
    tab.locator(".noUi-handle").hover()
    tab.mouse.down()
    tab.mouse.move(track["x"] + track["width"] + 9, track["y"], steps=40)
    tab.mouse.up()
    readout = tab.locator(".ebm-live").get_by_text("at 40 after")
    assert int(readout.inner_text().split()[3]) <= 20


def test_fit_shows_a_transient_progress_bar(tab):
    run_notebook(tab, "long.ipynb", wait=False)
    bar = tab.locator(".jp-OutputArea .progress-bar")
    expect(bar).to_be_visible()
    expect(tab.locator(".jp-OutputArea").get_by_text("<RBM")).to_be_visible()
    expect(bar).not_to_be_visible()
