# Every target creates the environment first. Choose another with VENV=..., or another interpreter with PYTHON=...
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed

.PHONY: demo test lint generated dist

demo: $(READY)
	$(BIN)/attrtool demo -o demo

# Two files at a time, on a thread each.
test: $(READY)
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(PYTEST_ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# completions/ and docs/cli.md
generated: $(READY)
	$(BIN)/python tools/generate.py

dist: $(READY)
	$(BIN)/python -m build

$(READY): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
