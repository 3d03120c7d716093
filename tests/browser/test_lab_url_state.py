"""A lab's controls in the page's URL, with a model in JavaScript so that Python need not start."""

import pytest
from playwright.sync_api import expect

from ebmlib.figures.labs._sources import TOOLKIT_DIRECTORY, collect_view_sources
from tests.browser import live
from tests.browser.pages import assert_no_errors, open_tab

FIGURE = '<figure class="ebm-lab" id="lab"><a class="ebm-figure-link" href="#lab">Link</a></figure>'
VIEW = """export default function render(lab) {
  const bind = (name) => {
    const setValue = (value) => lab.call("set", { [name]: value });
    return { label: name, getValue: (state) => state[name], onInput: setValue, onChange: setValue };
  };
  lab.addToggle(bind("heat"));
  lab.addSlider({ ...bind("rate"), min: 0.01, max: 100, log: true, isEnabled: (s) => s.heat });
  lab.addSlider({ ...bind("bias"), min: -2, max: 2, step: 0.5 });
  lab.addChoice({ ...bind("rule"), options: ["hebb", "storkey"] });
  lab.addSlider({ label: "unsaved", min: 0, max: 9, step: 1, saveInUrl: false });
  lab.addButton({ label: "Reset", onClick: () => lab.call("set", { bias: 0 }) });
}"""
INITIAL_STATE = {"heat": False, "rate": 0.123, "bias": 0, "rule": "hebb"}
MOUNT = """async ([widgetSource, sources, state]) => {
  const widget = await import(`data:text/javascript,${encodeURIComponent(widgetSource)}`);
  let listener;
  window.state = state;
  const send = ({ id, parameters }) => setTimeout(() => {
    listener({ id, reply: JSON.stringify({ state: Object.assign(state, parameters) }) });
  }, 30);
  const model = { get: (name) => ({ sources })[name], on: (_, f) => (listener = f), send };
  await widget.default.render({ model, el: document.querySelector("figure") });
}"""


@pytest.fixture
def open_lab(browser, tmp_path):
    """A function that loads the page with a query, mounts the lab and returns the tab."""
    (tmp_path / "view.js").write_text(VIEW)
    sources = collect_view_sources(tmp_path / "view.js")
    widget_source = (TOOLKIT_DIRECTORY / "widget.js").read_text("utf-8")
    url = live.write_page(tmp_path / "index.html", [FIGURE], []).as_uri()
    tab = open_tab(browser, url)
    tab.set_default_timeout(30_000)

    def mount_lab(query=""):
        tab.goto(url + query)
        tab.evaluate(MOUNT, [widget_source, sources, INITIAL_STATE])
        return tab

    yield mount_lab
    assert_no_errors(tab)
    tab.close()


def test_link_restores_every_kind_of_control_and_the_model(open_lab):
    tab = open_lab()
    tab.get_by_label("heat").check()
    for label, position in {"rate": "150", "bias": "-1.5", "unsaved": "4"}.items():
        tab.get_by_role("slider", name=label).fill(position)
    tab.get_by_label("storkey").check()
    query = "?lab=1_150_-1.5_1"
    expect(tab.get_by_role("link")).to_have_attribute("href", f"{query}#lab", timeout=30_000)
    assert tab.url.endswith(query)

    tab = open_lab(query)
    assert tab.evaluate("state") == {"heat": True, "rate": 10, "bias": -1.5, "rule": "storkey"}
    expect(tab.get_by_label("storkey")).to_be_checked()


def test_url_follows_model_and_omits_default_positions(open_lab):
    tab = open_lab("?other=1&lab=0_54_1_0")
    assert tab.evaluate("state") == INITIAL_STATE | {"bias": 1}
    tab.get_by_role("button", name="Reset").click()
    tab.wait_for_function("location.search === '?other=1'")


@pytest.mark.parametrize("positions", ["", "1_2", "7_201_x_2", "_-1_Infinity_-1"])
def test_invalid_positions_are_ignored(open_lab, positions):
    assert open_lab(f"?lab={positions}").evaluate("state") == INITIAL_STATE
