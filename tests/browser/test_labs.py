"""Every lab of the built book responds, fits a phone, and agrees with the native library."""

import pytest
from playwright.sync_api import expect

from ebmlib.publish import source
from tests.browser import live
from tests.browser.pages import TIMEOUT_MS, assert_no_errors, open_tab

# A Sketchpad calls show_lab itself.
LAB_PAGES = [
    path.stem
    for path in source.list_notebooks()
    if any(call in path.read_text("utf-8") for call in ("show_lab(", "Sketchpad("))
]
_OVERFLOW_WIDTH = """view => Math.max(...[...view.querySelectorAll("canvas, label, button")].map(
  (element) => element.matches(".ebm-lab-handle") ? 0
    : element.getBoundingClientRect().right - view.getBoundingClientRect().right))"""


@pytest.fixture(scope="module")
def page_path(site, tmp_path_factory):
    live.require_runtime(site)
    return live.combine_pages(site, tmp_path_factory.mktemp("labs"), ["ebm-lab"])


@pytest.fixture(scope="module")
def shared_tab(browser, page_path):
    return open_tab(browser, page_path.as_uri(), has_touch=True)


@pytest.fixture
def tab(shared_tab):
    shared_tab.set_viewport_size({"width": 800, "height": 1000})
    yield shared_tab
    assert_no_errors(shared_tab)


@pytest.mark.parametrize("name", LAB_PAGES)
def test_lab_responds_and_matches_native(tab, page_path, name):
    figures = tab.locator(f'[id="{name}"] .ebm-lab').all()
    assert figures, "The built page has no lab. Run: make book"
    for figure in figures:
        assert all(figure.locator("img").evaluate_all("all => all.map((image) => image.alt)"))
        live.start_lab(figure)
        expect(figure.locator("img").first).to_be_hidden()
        assert live.operate_lab(figure) >= 3
        native_lab = live.load_native_lab(figure, page_path.parent / "_static")
        assert live.assert_matches_native(figure, native_lab), "no control called the model"
        tab.set_viewport_size({"width": 375, "height": 667})
        live.wait_until_idle(figure)
        assert figure.locator(".ebm-lab-view").evaluate(_OVERFLOW_WIDTH) <= 1


@pytest.fixture
def memory_lab(tab):
    figure = tab.locator('[id="02-memories"] [data-lab-view="memory"]')
    if figure.get_attribute("data-state") != "live":
        live.start_lab(figure)
    figure.get_by_role("button", name="Clear").click()
    return figure


def read_ink(figure):
    """Return the (row, column) of each pixel that is on in the model's latest state."""
    live.wait_until_idle(figure)
    reply = live.decode_reply(figure.evaluate("figure => figure.exchanges.at(-1).reply"))
    return list(zip(*reply["state"]["pattern"].nonzero(), strict=True))


def test_pixel_pad_draws_an_unbroken_line_by_touch(tab, memory_lab):
    pad = memory_lab.locator(".ebm-lab-pad")
    pad.scroll_into_view_if_needed()
    box, session = pad.bounding_box(), tab.context.new_cdp_session(tab)
    for event_type, columns in [("touchStart", [1]), ("touchMove", [12]), ("touchEnd", [])]:
        y = box["y"] + box["height"] * 3.5 / 16
        points = [{"x": box["x"] + box["width"] * (k + 0.5) / 16, "y": y} for k in columns]
        session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": points})
    assert read_ink(memory_lab) == [(3, column) for column in range(1, 13)]


def test_pixel_pad_draws_by_keyboard_and_releases_focus(memory_lab):
    pad = memory_lab.locator(".ebm-lab-pad")
    for key in ["ArrowUp", "ArrowLeft"] * 16 + ["Space", "Shift+ArrowDown", "ArrowRight", "Tab"]:
        pad.press(key)
    assert read_ink(memory_lab) == [(0, 0), (1, 0)]
    expect(pad).not_to_be_focused()


def test_player_waits_while_off_screen(tab, memory_lab):
    memory_lab.get_by_role("button", name="Copy stored pattern 1").click()
    memory_lab.get_by_role("button", name="Corrupt").click()
    live.wait_until_idle(memory_lab)
    memory_lab.evaluate(
        """figure => {
          figure.querySelector(".ebm-lab-player").click();
          figure.style.translate = "0 5000px";
        }"""
    )
    tab.wait_for_timeout(400)
    live.wait_until_idle(memory_lab)
    count_replies = "figure => figure.exchanges.length"
    reply_count = memory_lab.evaluate(count_replies)
    tab.wait_for_timeout(400)
    assert memory_lab.evaluate(count_replies) == reply_count
    memory_lab.evaluate("figure => figure.style.translate = ''")
    expect(memory_lab.locator("[data-playing]")).to_have_count(0, timeout=TIMEOUT_MS)
    assert memory_lab.evaluate(count_replies) > reply_count


def test_lab_link_and_back_restore_controls(browser, site):
    live.require_runtime(site)
    tab = open_tab(browser, (site / "book/02-memories.html").as_uri())
    figure = tab.locator('[data-lab-view="memory"]')
    live.start_lab(figure)
    slider = figure.get_by_role("slider", name="Pixels to corrupt")
    slider.fill("0.6")
    figure.locator(".ebm-figure-link").click()
    anchor = figure.get_attribute("id")
    assert tab.url.endswith(f"?{anchor}=0.6#{anchor}")
    tab.goto("about:blank")
    tab.go_back()
    expect(slider).to_have_attribute("aria-valuetext", "60%", timeout=TIMEOUT_MS)
    assert_no_errors(tab)
    tab.close()


def test_lab_is_a_captioned_still_without_javascript_and_on_paper(browser, page_path, memory_lab):
    memory_lab.page.emulate_media(media="print")
    expect(memory_lab.locator("img").first).to_be_visible()
    expect(memory_lab.locator("canvas").first).to_be_hidden()
    memory_lab.page.emulate_media(media="screen")

    static_tab = open_tab(browser, page_path.as_uri(), java_script_enabled=False)
    figure = static_tab.locator(".ebm-lab").first
    expect(figure.locator("img").first).to_be_visible()
    expect(figure.locator("figcaption")).to_be_visible()
    assert figure.locator("button").count() == 0
    static_tab.close()
