PYTHON ?= python3
BIN := .venv/bin
EXAMPLE := example/corpus.txt --kb example/kb.tsv --types example/types.tsv \
	--labels example/verdicts.jsonl --parses example/parses.conllu

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/relmark label $(EXAMPLE) --out demo/labels.jsonl
	$(BIN)/relmark evaluate demo/labels.jsonl example/gold.jsonl
	$(BIN)/relmark report --run demo/labels.jsonl --gold example/gold.jsonl --out demo/report.html

test: .venv/installed-dev
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev,ray]"
	touch .venv/installed $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv
