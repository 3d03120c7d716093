PYTHON ?= python3
BIN := .venv/bin
GSET ?=
WORKERS := 2
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -q --dist loadscope
SITE_TESTS := tests/browser tests/publish tests/test_cli.py
HAS_BROWSER = $(shell $(BIN)/python -c 'import ebmlib.publish.browser as b; print(b.find_browser())' 2>/dev/null)

.PHONY: book slides pdf lab lint test test-library test-notebooks test-site bench clean

book: .venv/installed
	$(BIN)/ebmlib build _build/html

slides: .venv/installed
	$(BIN)/ebmlib build _build/html --slides _build/slides

pdf: .venv/installed
	$(BIN)/ebmlib build _build/html --pdf _build/pdf

lab: .venv/installed
	$(BIN)/jupyter lab --allow-root book/preface.ipynb

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

test-library: .venv/installed
	$(PYTEST) -n $(WORKERS) ebmlib tests $(addprefix --ignore ,$(SITE_TESTS))

# Without a browser or npm, the tests that need them skip and say why.
test-site: .venv/installed _build/axe
	$(BIN)/ebmlib build _build/html --slides _build/slides $(if $(HAS_BROWSER),--pdf _build/pdf)
	$(PYTEST) -n 2 $(SITE_TESTS)

test-notebooks: .venv/installed
	$(PYTEST) -n $(WORKERS) --nbval-lax --nbval-current-env book

# The site takes longest, so it starts first, with nothing left to install. The other tests run
# beside it in one process, and use the core that Sphinx, printing and page loads leave idle.
test: .venv/installed _build/axe
	$(MAKE) --jobs 2 WORKERS=0 test-site test-notebooks test-library

_build/axe:
	-npm install --silent --no-save --prefix $@ axe-core@4.10.3

# neurodynex3 pins an old NumPy that it does not need.
bench: .venv/installed
	$(BIN)/pip install --quiet --constraint requirements.txt --editable ".[bench]"
	$(BIN)/pip install --quiet --no-deps neurodynex3==1.0.4
	$(BIN)/python -m benchmarks $(if $(GSET),--gset "$(GSET)")

clean:
	rm -rf _build

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("Use Python 3.11 to 3.14, as in: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
