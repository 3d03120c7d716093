"""Each page is loaded twice: wide and light from disk, and dark on a phone from a server."""

import pytest

from tests.browser import layout
from tests.browser.pages import (
    CHAPTERS,
    PAGES,
    PHONE,
    STATIC_FIGURES,
    assert_mathematics_is_typeset,
    assert_no_errors,
    get_image_sources,
    load_page,
    move_with_keyboard,
    move_with_mouse,
    open_tab,
)

LIST_OVERFLOWING_CONTROLS = """elements => elements.filter(element =>
    element.getBoundingClientRect().right > element.closest("figure").getBoundingClientRect().right
).map(element => element.tagName)"""
LIST_SCROLLING_ELEMENTS = """elements => elements
    .filter(element => element.scrollWidth > element.clientWidth + 1)
    .map(element => element.textContent.slice(0, 60))"""
# Chromium makes any scroll container a Tab stop, whatever its tabindex.
COUNT_FOCUSABLE = """elements => elements.filter(element => {
    element.focus({preventScroll: true});
    return document.activeElement === element;
}).length"""


@pytest.fixture(scope="module", params=PAGES)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def tabs(browser):
    """Each tab goes from page to page, so the scripts that pages share are compiled once."""
    return {
        # Without smooth scrolling, a click does not wait for the page to stop moving.
        "desktop": open_tab(browser, reduced_motion="reduce"),
        "phone": open_tab(browser, color_scheme="dark", **PHONE),
    }


@pytest.fixture(scope="module")
def desktop_tab(tabs, site, name):
    load_page(tabs["desktop"], f"{site.as_uri()}/book/{name}.html")
    yield tabs["desktop"]
    assert_no_errors(tabs["desktop"])


@pytest.fixture(scope="module")
def phone_tab(tabs, served, name):
    load_page(tabs["phone"], f"{served}/book/{name}.html")
    yield tabs["phone"]
    assert_no_errors(tabs["phone"])


def test_page_runs_from_file_url(desktop_tab, name):
    tab = desktop_tab
    assert_mathematics_is_typeset(tab, "article.bd-article")
    assert layout.list_overflowing_equations(tab) == []
    assert tab.locator(".ebm-figure").count() >= 3 * (name in CHAPTERS)
    for figure in tab.locator(STATIC_FIGURES).all():
        initial_sources = get_image_sources(figure)
        for control in figure.locator(".ebm-control").all():
            for move in (move_with_mouse, move_with_keyboard):
                undo = move(control)
                has_changed = get_image_sources(figure) != initial_sources
                assert has_changed, (move.__name__, control.inner_text(), control)
                undo()
                is_restored = get_image_sources(figure) == initial_sources
                assert is_restored
    assert tab.evaluate("Promise.all([...document.images].map(i => i.decode())).then(() => true)")


def test_page_fits_phone_when_served(phone_tab):
    tab = phone_tab
    assert_mathematics_is_typeset(tab, "article.bd-article")
    assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    controls = tab.locator(".ebm-figure :is(img, input, button, label, output)")
    assert controls.evaluate_all(LIST_OVERFLOWING_CONTROLS) == []
    assert layout.list_overflowing_equations(tab) == []
    assert layout.list_separated_panels(tab) == []
    assert tab.locator(".cell_output pre").evaluate_all(LIST_SCROLLING_ELEMENTS) == []
    assert tab.locator("span.math, span.math mjx-container").evaluate_all(COUNT_FOCUSABLE) == 0
    tab.mouse.wheel(0, -200)
    assert not tab.locator("#pst-back-to-top").is_visible()


def test_page_has_no_serious_axe_violations(desktop_tab, phone_tab, axe):
    for tab in (desktop_tab, phone_tab):
        assert layout.list_axe_violations(tab, axe, "article.bd-article") == []
    alts = desktop_tab.locator("article img").evaluate_all("all => all.map(image => image.alt)")
    assert all(len(alt.split()) >= 5 for alt in alts)
