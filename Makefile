PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
export PATH := $(PATH):$(CURDIR)/.tools/conda/bin

.PHONY: install demo test lint stack bench bench-full outlook

install: .venv/installed
	deploy/install-tools.sh postgresql

demo: install
	$(BIN)/vuswatch demo

test: .venv/installed-dev
	deploy/install-tools.sh
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(TESTS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

stack: .venv/installed
	deploy/install-tools.sh postgresql redis prometheus alertmanager triton
	$(BIN)/python deploy/stack.py

bench: .venv/installed-dev .venv/installed-openvino .tools/clinvar-proto .tools/clinvar-this
	deploy/install-tools.sh postgresql redis triton
	$(BIN)/python -m benchmarks.diff
	$(BIN)/python -m benchmarks.prepare
	$(BIN)/python -m benchmarks.backfill
	$(BIN)/python -m benchmarks.scoring
	$(BIN)/python -m benchmarks.gpu
	$(BIN)/python -m benchmarks.stack
	$(BIN)/python -m benchmarks.scale

bench-full: .venv/installed-dev install
	$(BIN)/python -m benchmarks.scale --variants 4500000 $(OPTIONS)

# Refits the shipped outlook on ClinVar's real history, and prints the back-test of a fit without the held-out genes.
VUSWATCH_REAL_DATA ?= ../shared/data
outlook: install
	$(BIN)/python -m benchmarks.history $(VUSWATCH_REAL_DATA)/history/clinvar_2024-06_2025-06.tsv.xz .bench/history
	$(BIN)/vuswatch backtest .bench/history/old.xml.gz .bench/history/new.xml.gz --no-score --fit \
		--save vuswatch_core/ranking/outlook.json

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(INSTALL) --editable '.[$*]'
	touch $@

# The peer that the scoring benchmark times. Its one other dependency sends telemetry, so that is left out.
.venv/installed-openvino: .venv/installed
	$(INSTALL) --no-deps openvino
	touch $@

# The peers that the diff benchmark times. Each needs its own protobuf.
.tools/clinvar-%: | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-warn-conflicts --target $@ clinvar-$*
