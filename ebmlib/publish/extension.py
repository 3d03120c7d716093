"""The Sphinx extension: figures that need no kernel, and pages that need no network."""

import copy
import re
from pathlib import Path
from typing import Any

import nbformat
from sphinx.application import Sphinx
from sphinx.errors import SphinxError

from ebmlib.publish import appendices, legacy, markup, mathjax
from ebmlib.publish.execution import NotebookError, execute_notebooks, load_outputs
from ebmlib.publish.output_directory import OutputDirectory
from ebmlib.publish.postprocess import postprocess_body
from ebmlib.publish.search import render_search_index

STATIC_DIRECTORY = Path(__file__).parent / "static"
# Browsers refuse the theme's font preloads, with an error, under file://. Its 1.5 MB icon script
# delays every page, to redraw the icons that its icon font already shows.
_UNUSED_THEME_TAGS = re.compile(
    rb'<link rel="preload" as="font"[^>]*>|<script src="[^"]*/fontawesome/[^"]*"></script>'
)


def setup(app: Sphinx) -> dict[str, Any]:
    # `ebmlib build` sets these. Skipped pages are not executed. Preserved pages are the skipped
    # pages that were built before, by name, with the paths of their HTML files.
    app.add_config_value("ebm_cache_directory", "", "")
    app.add_config_value("ebm_skipped_pages", [], "env")
    app.add_config_value("ebm_preserved_pages", {}, "env")

    app.connect("config-inited", _configure_site)
    app.connect("builder-inited", _configure_extensions, priority=900)
    app.connect("env-get-outdated", _execute_notebooks)
    app.connect("source-read", _prepare_source)
    app.connect("autodoc-process-docstring", markup.escape_starred_shapes)
    app.connect("doctree-read", _detach_exercises)
    app.connect("html-page-context", _prepare_page, priority=400)  # before MathJax's handler
    app.connect("build-finished", _finish_site)
    for name in ("explore.js", "book.js", "punctuation.js"):
        app.add_js_file(name, loading_method="defer")
    for name in ("explore.css", "equations.css", "book.css"):
        app.add_css_file(name)
    appendices.setup(app)
    app.setup_extension("ebmlib.publish.runtime")
    return {"parallel_read_safe": True, "parallel_write_safe": True}


def _configure_site(app: Sphinx, config: Any) -> None:
    config.html_static_path = [*config.html_static_path, str(STATIC_DIRECTORY)]
    config.templates_path = [*config.templates_path, str(STATIC_DIRECTORY.parent / "theme")]
    config.html_favicon = str(STATIC_DIRECTORY / "favicon.svg")
    config.mathjax_path = mathjax.SCRIPT
    config.mathjax3_config = copy.deepcopy(mathjax.CONFIG)
    config.myst_heading_slug_func = "ebmlib.publish.markup.create_heading_slug"
    if not config.ebm_cache_directory:  # `jupyter-book build`
        config.ebm_cache_directory = str(app.doctreedir / "outputs")
        _record_written_files(app)


def _record_written_files(app: Sphinx) -> None:
    """List what Sphinx writes in the site's manifest, so that `ebmlib build` can replace it."""
    directory = OutputDirectory(Path(app.outdir), "site", legacy.find_site_files)

    def list_file_versions() -> set[tuple[Path, int]]:
        files = directory.path.rglob("*")
        return {(file, file.stat().st_mtime_ns) for file in files if file.is_file()}

    def record_changes(*_: object) -> None:
        directory.record_files(file for file, _ in list_file_versions() - initial_versions)

    initial_versions = list_file_versions()
    app.connect("build-finished", record_changes, priority=999)


def _configure_extensions(app: Any) -> None:
    # myst-nb would otherwise write beside the output directory.
    executed_directory = str(app.doctreedir / "executed")
    app.env.mystnb_config = app.env.mystnb_config.copy(output_folder=executed_directory)
    # It numbers chapters after all are read, so it is parallel-safe, but does not declare it.
    if numbering := app.extensions.get("sphinx_multitoc_numbering"):
        numbering.parallel_read_safe = True
    # search.py replaces Sphinx's index.
    app.builder.index_page = app.builder.dump_search_index = lambda *_: None


def _execute_notebooks(app: Sphinx, env: Any, *_changes: set[str]) -> list[str]:
    """Bring the cached outputs up to date, and have Sphinx read every notebook again."""
    paths = {docname: Path(env.doc2path(docname)) for docname in env.found_docs}
    notebooks = {
        docname: path
        for docname, path in paths.items()
        if path.suffix == ".ipynb" and path.stem not in app.config.ebm_skipped_pages
    }
    try:
        execute_notebooks(list(notebooks.values()), Path(app.config.ebm_cache_directory))
    except NotebookError as error:
        raise SphinxError(str(error)) from None
    return list(notebooks)


def _prepare_source(app: Sphinx, docname: str, source: list[str]) -> None:
    path = Path(app.env.doc2path(docname))
    is_preserved = path.stem in app.config.ebm_preserved_pages
    if path.suffix != ".ipynb":
        if is_preserved:  # only its link targets are needed, and autodoc is slow
            source[0] = re.sub(r"^```\{eval-rst\}.*?^```", "", source[0], flags=re.M | re.S)
        return
    notebook = nbformat.reads(source[0], as_version=4)
    if is_preserved:
        notebook.cells = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    elif path.stem not in app.config.ebm_skipped_pages:
        load_outputs(notebook, path.stem, Path(app.config.ebm_cache_directory))
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = markup.translate_markdown(cell.source)
    source[0] = nbformat.v4.writes(notebook)


def _detach_exercises(app: Sphinx, _doctree: Any) -> None:
    """Stop sphinx-exercise's registry from keeping whole pages, frames included, in pickles."""
    for entry in getattr(app.env, "sphinx_exercise_registry", {}).values():
        if entry["docname"] == app.env.docname:
            entry["node"] = entry["node"].deepcopy()
            for node in entry["node"].findall():
                node.document = None


def _prepare_page(app: Sphinx, name: str, _template: str, context: Any, _doctree: Any) -> None:
    if name == "search":  # its excerpts are typeset
        app.env.get_domain("math").data["has_equations"][name] = True
    if "body" in context and Path(name).name not in app.config.ebm_preserved_pages:
        context["body"] = postprocess_body(context["body"])


def _finish_site(app: Sphinx, error: Exception | None) -> None:
    if error is not None or app.builder.format != "html":
        return
    for name, content in mathjax.read_mathjax_files().items():
        (app.outdir / "_static" / name).parent.mkdir(parents=True, exist_ok=True)
        (app.outdir / "_static" / name).write_bytes(content)
    for page in app.outdir.rglob("*.html"):
        html, match_count = _UNUSED_THEME_TAGS.subn(b"", page.read_bytes())
        if match_count:
            page.write_bytes(html)
    pages = {
        f"{docname}.html": Path(
            app.config.ebm_preserved_pages.get(Path(docname).name, app.outdir / f"{docname}.html")
        )
        for docname in app.env.collect_relations()
    }
    (app.outdir / "searchindex.js").write_text(render_search_index(pages), "utf-8")
