PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALLED := .venv/.installed
SITE := _build/claims.json

.PHONY: book quick pdf test fast oldest faults record verify lab

book: $(INSTALLED)
	$(BIN)/linfuse build $(OPTIONS)

quick: $(INSTALLED)
	$(BIN)/linfuse build --quick $(OPTIONS)

pdf: $(INSTALLED)
	$(BIN)/linfuse build --pdf $(OPTIONS)

test: $(INSTALLED) $(SITE)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

fast: $(INSTALLED)
	$(BIN)/pytest -m "not slow"

# The first release of each library that pyproject.toml allows. They need Python 3.11 or 3.12.
OLDEST := _build/oldest/$(notdir $(BIN))
oldest:
	$(PYTHON) -m venv _build/oldest
	$(OLDEST)/python -m pip install --quiet --editable . pytest polars pyarrow $$(sed -n '/^dependencies/,/^]/s/^ *"\(.*\)>=\(.*\)",/\1==\2/p' pyproject.toml)
	$(OLDEST)/pytest -m "not slow" tests/reading tests/fusion tests/results tests/estimator tests/cli/test_blend.py

faults: $(INSTALLED)
	$(BIN)/python -m benchmarks.faults

verify: $(INSTALLED)
	$(BIN)/linfuse build --fresh --locked $(OPTIONS)

record: $(INSTALLED)
	$(BIN)/linfuse build --record --quick $(OPTIONS)
	$(BIN)/linfuse build --record $(OPTIONS)
	cp _build/html/_images/census.svg book/census.svg

lab: $(INSTALLED)
	$(BIN)/jupyter lab notebooks

# The site's tests read a whole build, which a fresh clone lacks.
$(SITE): | $(INSTALLED)
	$(BIN)/linfuse build

$(INSTALLED): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14) and "The pinned libraries need Python 3.11 to 3.14. Try: make PYTHON=python3.13")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@
