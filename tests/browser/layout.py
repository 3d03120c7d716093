"""Measurements of a rendered page or slide. Each returns a list of problems."""

import re

WAIT_FOR_TYPESETTING = (
    "window.MathJax?.startup?.promise?.then(() => document.fonts.ready).then(() => null)"
)
MAX_SLIDE_WORDS = 80
MIN_SLIDE_LABEL_PIXELS = 14

_OVERFLOWING_EQUATIONS = """equations => equations.filter(equation => {
    const box = equation.getBoundingClientRect();
    return [...equation.querySelectorAll("mjx-math")].some(formula => {
        const {left, right} = formula.getBoundingClientRect();
        return left < box.left - 1 || right > box.right + 1;
    });
}).map(equation => equation.textContent.slice(0, 70))"""

# Scrolls each panel to just under the header, and requires the controls below it, on the screen.
_SEPARATED_PANELS = """images => images.filter(image => {
    const header = document.querySelector(".bd-header-article").offsetHeight;
    scrollBy({top: image.getBoundingClientRect().top - header, behavior: "instant"});
    const toolbar = image.closest("figure").querySelector(".ebm-toolbar").getBoundingClientRect();
    return image.getBoundingClientRect().bottom > toolbar.top + 1
        || toolbar.bottom > innerHeight + 1;
}).map(image => image.alt.slice(0, 70))"""

_OVERFLOWING_SLIDE_ELEMENTS = """slide => {
    const stage = slide.getBoundingClientRect();
    const bottom = document.querySelector("nav").getBoundingClientRect().top;
    const elements = slide.querySelectorAll("h1, h2, p, li, tr, pre, img, mjx-math, .ebm-control");
    return [...elements].filter(element => {
        const box = element.getBoundingClientRect();
        return box.height && (box.top < stage.top || box.bottom > bottom
            || box.left < stage.left || box.right > stage.right);
    }).map(element => `overflows: ${element.outerHTML.slice(0, 80)}`);
}"""

# The height of a 10-point label, in a panel rendered at 160 dots per inch.
_LABEL_SIZES = "images => images.map(image => 10 / 72 * 160 * image.width / image.naturalWidth)"


# Contrast takes nearly all of axe's time, and code has thousands of tokens in a few styles. So it
# is measured on one element for each distinct colour, font and chain of backgrounds.
_AXE_VIOLATIONS = """async root => {
    // A formula's glyphs are aria-hidden and half of the DOM. An empty box keeps the layout.
    const formulas = [...root.querySelectorAll("mjx-math[aria-hidden=true]")];
    formulas.map(formula => formula.getBoundingClientRect()).forEach(({width, height}, index) => {
        Object.assign(formulas[index].style, {width: `${width}px`, height: `${height}px`});
        formulas[index].replaceChildren();
    });
    const backgrounds = new Map(), representatives = new Map();
    for (const element of [root, ...root.querySelectorAll(":not(mjx-container *)")]) {
        const {color, fontSize, fontWeight, backgroundColor, opacity} = getComputedStyle(element);
        const isClear = backgroundColor === "rgba(0, 0, 0, 0)" && opacity === "1";
        const inherited = backgrounds.get(element.parentElement) ?? "";
        backgrounds.set(element, inherited + (isClear ? "" : backgroundColor + opacity));
        const hasText = [...element.childNodes].some(node => /[a-z0-9]/i.test(node.data ?? ""));
        const key = [element.tagName, color, fontSize, fontWeight, backgrounds.get(element)];
        if (hasText && element.checkVisibility()) representatives.set(key.join(), element);
    }
    for (const element of representatives.values()) element.dataset.contrastSample = "";
    // No other rule applies to a token that has only a class, or to the inside of a MathML formula.
    for (const token of root.querySelectorAll(".highlight pre span")) {
        if (!token.children.length && token.getAttributeNames().every(name => name === "class"))
            token.replaceWith(token.textContent);
    }
    for (const math of root.querySelectorAll("math")) math.replaceChildren(math.textContent);
    root.normalize();
    axe.configure({rules: [{id: "color-contrast", selector: "[data-contrast-sample]"}]});
    const report = await axe.run(root, {preload: false, resultTypes: ["violations"]});
    return report.violations
        .filter(rule => ["serious", "critical"].includes(rule.impact))
        .flatMap(rule => rule.nodes)
        .map(node => `${node.html.slice(0, 90)} ${node.failureSummary}`);
}"""


def list_axe_violations(tab, axe_path, selector):
    """This blanks the formulas and removes highlighting, so call it after any other measurement."""
    if not tab.evaluate("'axe' in window"):
        tab.add_script_tag(path=axe_path)
    return tab.locator(selector).evaluate(_AXE_VIOLATIONS)


def list_overflowing_equations(tab):
    return tab.locator(".ebm-equation:visible").evaluate_all(_OVERFLOWING_EQUATIONS)


def list_separated_panels(tab):
    panels = tab.locator(".ebm-figure:not(.ebm-lab):has(input) .ebm-panels img")
    return panels.evaluate_all(_SEPARATED_PANELS)


def list_slide_problems(slide):
    problems = slide.evaluate(_OVERFLOWING_SLIDE_ELEMENTS)
    word_count = len(re.findall(r"[a-z]{2,}", slide.inner_text()))
    if word_count > MAX_SLIDE_WORDS:
        problems.append(f"has {word_count} words; the limit is {MAX_SLIDE_WORDS}")
    label_sizes = slide.locator(".ebm-figure:not(.ebm-lab) img").evaluate_all(_LABEL_SIZES)
    if label_sizes and min(label_sizes) < MIN_SLIDE_LABEL_PIXELS:
        problems.append(f"has {min(label_sizes):.1f} px labels; use fewer or shorter panels")
    return problems
