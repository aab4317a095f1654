VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin

.PHONY: setup demo test test-all lint bench docs pins

setup: .venv/installed

.venv/installed: requirements.txt pyproject.toml .python-version
	test -x $(BIN)/python$(VERSION) || $(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.txt -e .
	touch $@

demo: setup
	$(BIN)/fishcast demo

test: setup
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

test-all: setup
	$(BIN)/pytest -n 2 --dist loadfile

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m benchmarks

docs: demo
	$(BIN)/python -m docs.generate fishcast-home

pins:
	$(BIN)/uv pip compile --quiet --upgrade --universal --extra dev --no-header --no-annotate \
		pyproject.toml -o requirements.txt
