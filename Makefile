# `make run` and `make test` need only Python 3.11 to 3.13 and make.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test test-all test-fitters check openapi figures validate bench lock

# The matrices are small, so BLAS's extra threads only spin, and more than double the heavier tests' processor time.
test test-all test-fitters validate: export OPENBLAS_NUM_THREADS = 1
# The tests' R scripts are short, so compiling them and growing R's heap in small steps cost more than they save.
test-all: export R_ENABLE_JIT = 0
test-all: export R_NSIZE = 4M
test-all: export R_VSIZE = 256M

run: $(VENV)/run.installed
	$(BIN)/jmprior serve $(ARGS)

test: $(VENV)/test.installed
	$(BIN)/pytest -q -n 2 --dist worksteal

# Adds the tests that need R, JAGS, Chromium and nginx. system-packages.txt lists them.
test-all: $(VENV)/all.installed node_modules/.package-lock.json
	$(BIN)/pytest -q -n 2 --dist worksteal -m "$(MARKS)"

# Fits the exported code in whichever of JMbayes2, jmpost, Stan and NIMBLE the Rscript on the PATH has.
test-fitters: $(VENV)/test.installed
	$(BIN)/pytest -v -rs -m fitters tests/fitters

# Needs Node.js 18 or later, with npm, for the workbench's JavaScript.
check: $(VENV)/test.installed node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent check

openapi: $(VENV)/run.installed
	$(BIN)/jmprior openapi > openapi/openapi.json

# Redraws the figures in the manual.
figures: $(VENV)/test.installed
	$(BIN)/python -m tests.manual

validate: $(VENV)/test.installed
	$(BIN)/python -m validation $(ARGS)

# Needs the system packages, and wrk, r-cran-plumber and r-cran-distr.
bench: $(VENV)/all.installed .venv-preliz/installed
	PRELIZ_PYTHON=.venv-preliz/bin/python $(BIN)/python -m benchmarks $(ARGS)

# PreliZ needs Python 3.12 or later, so it has an environment of its own.
PRELIZ_BASE ?= python3.12
.venv-preliz/installed: benchmarks/peers/preliz.txt
	$(PRELIZ_BASE) -m venv .venv-preliz
	.venv-preliz/bin/pip install --quiet --requirement $<
	touch $@

# Needs uv. The pins hold for every supported Python and platform.
COMPILE := uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
lock:
	$(COMPILE) --group test --group system -o requirements/all.txt
	$(COMPILE) --group test -c requirements/all.txt -o requirements/test.txt
	$(COMPILE) -c requirements/all.txt -o requirements/run.txt

node_modules/.package-lock.json: package-lock.json
	npm ci --ignore-scripts

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit(None if (3, 11) <= sys.version_info[:2] <= (3, 13) else "jmprior needs Python 3.11 to 3.13: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(BIN)/jmprior: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --no-deps --editable .

$(VENV)/%.installed: requirements/%.txt $(BIN)/jmprior
	$(BIN)/pip install --quiet --requirement $<
	touch $@
