"""The pages to test, read from the table of contents so that new ones are covered."""

import re
from urllib.parse import urlsplit

from ebmlib.publish import source
from tests.browser.layout import WAIT_FOR_TYPESETTING

BUILD = source.ROOT / "_build"
PAGES = source.list_page_names()
CHAPTERS = source.list_chapter_names()
NOTEBOOKS = [path.stem for path in source.list_notebooks()]
STATIC_FIGURES = ".ebm-figure:not(.ebm-lab)"
PHONE = {"width": 375, "height": 667}
TIMEOUT_MS = 180_000

_IMAGE_SOURCES = "figure => [...figure.querySelectorAll('img')].map(image => image.src).join()"


def open_tab(browser, url=None, *, width=1280, height=800, **options):
    """Open a tab, whose ``errors`` lists logged errors and requests to other hosts."""
    tab = browser.new_page(viewport={"width": width, "height": height}, **options)
    tab.set_default_timeout(TIMEOUT_MS)
    tab.errors, tab.host = [], ""

    def record_external_request(request):
        address = urlsplit(request.url)
        if address.scheme not in ("data", "blob") and address.netloc not in ("", tab.host):
            tab.errors.append(f"requested {request.url}")

    tab.on("request", record_external_request)
    tab.on("pageerror", lambda error: tab.errors.append(str(error)))
    tab.on("console", lambda m: m.type == "error" and tab.errors.append(f"{m.text} {m.location}"))
    if url:
        load_page(tab, url)
    return tab


def load_page(tab, url):
    tab.host = urlsplit(url).netloc
    tab.goto(url)
    tab.evaluate(WAIT_FOR_TYPESETTING)


def assert_no_errors(tab):
    errors = list(tab.errors)
    tab.errors.clear()
    assert not errors


def get_image_sources(figure):
    return figure.evaluate(_IMAGE_SOURCES)


def assert_mathematics_is_typeset(tab, selector):
    assert tab.locator("mjx-merror, .math:not(:has(mjx-container))").count() == 0
    assert tab.locator("mjx-mtext[style*='color: red']").count() == 0, "an unknown TeX command"
    assert not re.findall(r"\\[(\[]|\$\$|:::|\{eq\}|\$\w", tab.locator(selector).inner_text())


def move_with_mouse(control):
    """Move a control, and return a function that restores it."""
    first_input = control.locator("input").first
    input_type = first_input.get_attribute("type")
    if input_type == "range":
        initial, maximum = int(first_input.input_value()), int(first_input.get_attribute("max"))
        box = first_input.bounding_box()
        x = 3 if initial > maximum / 2 else box["width"] - 3
        first_input.click(position={"x": x, "y": box["height"] / 2})
        return lambda: first_input.fill(str(initial))
    if input_type == "radio":
        initial = control.locator("input:checked").element_handle()
        control.locator("input:not(:checked)").first.click()
        return initial.click
    first_input.click()
    return first_input.click


def move_with_keyboard(control):
    target = control.locator("input:not([type=radio]), input:checked").first
    page, input_type = control.page, target.get_attribute("type")
    key, undo_key = ["Space"] * 2 if input_type == "checkbox" else ["ArrowRight", "ArrowLeft"]
    if input_type == "range" and target.input_value() == target.get_attribute("max"):
        key, undo_key = undo_key, key
    target.press(key)
    return lambda: page.keyboard.press(undo_key)
