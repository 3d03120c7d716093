"""Driving live cells and labs in a browser, for the tests and the benchmark."""

import base64
import gzip
import json
import pickle
import re

import numpy as np
from bs4 import BeautifulSoup, SoupStrainer
from playwright.sync_api import expect

from ebmlib.figures.labs._model import handle_request
from ebmlib.publish.runtime import copy_runtime_assets
from ebmlib.publish.runtime.assets import SCRIPT_NAME
from tests.browser.conftest import skip_or_fail
from tests.browser.pages import NOTEBOOKS, TIMEOUT_MS

CELL_CLASSES = ["tag_exercise", "tag_experiment", "tag_numeric-answer"]
_RECORD_REPLIES = """figure => {
  figure.exchanges = [];
  figure.addEventListener("ebm-lab-reply", ({ detail }) => figure.exchanges.push(detail));
}"""
_WAIT_UNTIL_IDLE = """async (figure) => {
  do await new Promise(requestAnimationFrame);
  while (figure.querySelector(".ebm-lab-view").getAttribute("aria-busy") !== "false");
}"""
# Operates one control in every frame, and returns the rate of frames that showed a new state.
_MEASURE_FRAME_RATE = """async (control) => {
  const figure = control.closest(".ebm-lab");
  const isPlayer = control.matches(".ebm-lab-player");
  if (isPlayer && !control.hasAttribute("data-playing")) control.click();
  const times = [];
  let replyCount = figure.exchanges.length;
  for (let frame = 0, endTime = performance.now() + 1200; performance.now() < endTime; frame++) {
    const isForward = frame % 8 < 4;
    if (control.matches("input")) {
      isForward ? control.stepUp() : control.stepDown();
      control.dispatchEvent(new Event("input"));
    } else if (!isPlayer) {
      const keys = control.dataset.axis === "y" ? ["Up", "Down"] : ["Right", "Left"];
      const shiftKey = control.matches(".ebm-lab-pad");
      const key = `Arrow${keys[isForward ? 0 : 1]}`;
      control.dispatchEvent(new KeyboardEvent("keydown", { key, shiftKey }));
    }
    await new Promise(requestAnimationFrame);
    if (figure.exchanges.length > replyCount) times.push(performance.now());
    replyCount = figure.exchanges.length;
  }
  if (isPlayer && control.hasAttribute("data-playing")) control.click();
  return times.length < 2 ? null : (1000 * (times.length - 1)) / (times.at(-1) - times[0]);
}"""


def write_page(path, fragments, asset_names):
    """Write a page of HTML ``fragments`` that links ``asset_names``, which are under _static."""
    links = "".join(
        f'<link rel="stylesheet" href="_static/{name}">'
        if name.endswith(".css")
        else f'<script defer src="_static/{name}"></script>'
        for name in asset_names
    )
    path.write_text(
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Live</title>'
        '<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">'
        f'{links}<body style="font: 16px system-ui; margin: 0 auto; max-width: 760px; '
        f'padding: 0 16px">{"".join(fragments)}</html>',
        "utf-8",
    )
    return path


def combine_pages(site, directory, class_names):
    """Write one page with the book's elements of ``class_names``, so that Python starts once."""
    fragments, class_pattern = [], re.compile(rf"(^| )({'|'.join(class_names)})( |$)")
    for name in NOTEBOOKS:
        html = (site / f"book/{name}.html").read_text("utf-8")
        soup = BeautifulSoup(html, "html.parser", parse_only=SoupStrainer(class_=class_pattern))
        fragments += [f'<div id="{name}">', str(soup), "</div>"]
    return write_page(directory / "index.html", fragments, copy_runtime_assets(site, directory))


def require_runtime(site):
    if not (site / "_static" / SCRIPT_NAME).exists():
        skip_or_fail("The book was built read-only. Install npm, and run: make book")


def find_solution(notebook_path, name):
    """Return the code block that defines ``name`` in a notebook's worked solutions."""
    cells = json.loads(notebook_path.read_bytes())["cells"]
    text = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    blocks = re.findall(r"^```python\n(.*?)^```", text, re.M | re.S)
    return next(block for block in blocks if re.search(rf"^def {name}\(", block, re.M))


def locate_cell(tab, name):
    return tab.locator(f'.ebm-cell:has([data-name="{name}"])')


def set_source(cell, source):
    if not cell.locator(".cm-content").count():
        cell.get_by_role("button", name="Edit").click()
    cell.locator(".cm-content").press("ControlOrMeta+a")
    cell.page.keyboard.insert_text(source)


def read_result(cell):
    """Wait for a cell to finish, and return its outcome (empty, passed, failed, error) and text."""
    expect(cell).to_have_attribute("data-state", "idle", timeout=TIMEOUT_MS)
    result = cell.locator(".ebm-result")
    return result.get_attribute("data-outcome"), result.text_content()


def run_cell(cell, source=None):
    if source is not None:
        set_source(cell, source)
    cell.get_by_role("button", name="Run", exact=True).click()
    return read_result(cell)


def submit_number(cell, text):
    cell.locator("input").fill(text)
    cell.locator("input").press("Enter")
    return read_result(cell)


def start_lab(figure):
    """Start a lab, recording its requests and replies in the figure's ``exchanges`` property."""
    figure.evaluate(_RECORD_REPLIES)
    figure.get_by_role("button", name="Start the lab").click()
    expect(figure).not_to_have_attribute("data-state", "loading", timeout=TIMEOUT_MS)
    assert figure.get_attribute("data-state") == "live", figure.inner_text()
    figure.scroll_into_view_if_needed()
    _pause_players(figure)


def wait_until_idle(figure):
    figure.evaluate(_WAIT_UNTIL_IDLE)


def read_canvases(figure):
    return figure.locator("canvas").evaluate_all("all => all.map((c) => c.toDataURL())")


def _pause_players(figure):
    figure.locator("[data-playing]").evaluate_all("all => all.forEach((button) => button.click())")
    wait_until_idle(figure)


def _drag_across(element):
    element.scroll_into_view_if_needed()
    box, mouse = element.bounding_box(), element.page.mouse
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    mouse.move(x, y)
    mouse.down()
    mouse.move(x + 35, y - 25, steps=3)
    mouse.up()


def _play_briefly(player):
    figure = player.locator("xpath=ancestor::figure")
    expected_count = figure.evaluate("figure => figure.exchanges.length") + 3
    player.click()
    player.page.wait_for_function(
        """([player, count]) => !player.hasAttribute("data-playing")
          || player.closest("figure").exchanges.length >= count""",
        arg=[player.element_handle(), expected_count],
    )


def operate_lab(figure):
    """Use each kind of control by mouse and keyboard, and count the distinct pictures."""
    operations = [
        (".ebm-lab-drawable", _drag_across),
        (".ebm-lab-pad", lambda pad: pad.press("Space")),
        (".ebm-lab-handle[data-axis]", _drag_across),
        (".ebm-lab-handle[data-axis]", lambda handle: handle.press("Shift+ArrowUp")),
        (".ebm-lab-handle", lambda handle: handle.press("Enter")),
        ("input[type=range]", lambda slider: slider.press("PageUp")),
        (".ebm-lab-player", _play_briefly),
        (".ebm-lab-controls button:not(.ebm-lab-player)", lambda button: button.click()),
        ("input[type=radio], input[type=checkbox]", lambda box: box.click()),
        (".ebm-lab-player", _play_briefly),
    ]
    pictures = {tuple(read_canvases(figure))}
    for selector, operate in operations:
        controls = figure.locator(selector)
        for index in range(min(controls.count(), 2 if "handle" in selector else 12)):
            if index < controls.count() and controls.nth(index).is_enabled():
                operate(controls.nth(index))
                _pause_players(figure)
                pictures.add(tuple(read_canvases(figure)))
    return len(pictures)


def measure_frame_rates(figure):
    """Return the frames a second under each continuous control that calls the model, by label."""
    rates = {}
    for selector, limit in [
        (".ebm-lab-pad", 1),
        (".ebm-lab-handle[data-axis]", 1),
        ("input[type=range]", 6),
        (".ebm-lab-player", 3),
    ]:
        for control in figure.locator(selector).all()[:limit]:
            label = control.get_attribute("aria-label") or control.inner_text()
            if control.is_enabled() and (rate := control.evaluate(_MEASURE_FRAME_RATE)):
                rates[label] = rate
            _pause_players(figure)
    return rates


def load_native_lab(figure, static_directory):
    """Unpickle the same model that the page loads for ``figure``."""
    path = static_directory / "runtime" / figure.get_attribute("data-lab-url").partition("?")[0]
    return pickle.loads(gzip.decompress(base64.b64decode(path.read_text().split('"')[1])))


def decode_reply(text):
    def decode_array(value):
        if "$array" not in value:
            return value
        array = np.frombuffer(base64.b64decode(value["$array"]), value["dtype"])
        return array.reshape(value["shape"])

    return json.loads(text, object_hook=decode_array)


def assert_matches_native(figure, lab):
    """Replay the page's requests on the native ``lab``, and compare every reply."""
    exchanges = json.loads(figure.evaluate("figure => JSON.stringify(figure.exchanges)"))
    for index, exchange in enumerate(exchanges):
        request, actual = exchange["request"], decode_reply(exchange["reply"])
        assert "error" not in actual, actual.get("traceback", actual)
        expected = decode_reply(handle_request(lab, request))
        _assert_close(actual, expected, f"request {index} ({request['action']}): reply")
    return [exchange["request"]["action"] for exchange in exchanges[1:]]


def _assert_close(actual, expected, path):
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys(), path
        for key in expected:
            _assert_close(actual[key], expected[key], f"{path}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), path
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            _assert_close(*pair, f"{path}[{index}]")
    elif isinstance(expected, np.ndarray | float):
        # The two builds of NumPy round float32 matrix products differently.
        assert np.shape(actual) == np.shape(expected), path
        scale = np.abs(np.nan_to_num(expected, posinf=0, neginf=0), dtype=float).max(initial=0)
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-3 * scale + 1e-6, err_msg=path)
    else:
        assert actual == expected, path
