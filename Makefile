PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint bench verdicts picture

demo: $(VENV)/.plain
	$(BIN)/trimtab run examples/quickstart.toml

test: $(VENV)/.dev
	$(BIN)/pytest -n auto --dist loadfile

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# One topic: make bench TOPICS=lda
bench: $(VENV)/.bench
	$(BIN)/python -m compileall -q core plugins
	$(BIN)/python -m benchmarks $(TOPICS)

verdicts: $(VENV)/.plain
	$(BIN)/python -m benchmarks.verdicts

# Needs Chromium on the PATH.
picture: $(VENV)/.plain
	$(BIN)/python docs/make_picture.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.plain: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

$(VENV)/.bench: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev,bench]'
	touch $@
