PYTHON ?= python3
BIN := .venv/bin
EXTRAS ?= dev
# Two files at a time. The tests of one file share fixtures that are slow to make.
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile

.PHONY: install demo test test-slow test-cluster lint bench screenshot

install: .venv/installed-$(EXTRAS)

.venv/installed-%: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[$*]"
	touch $@

demo: install
	@echo "== The model inside the package"
	@$(BIN)/rl-summ summarize --marks examples/article.txt
	@echo "== RL on Ray: the default preset, from untrained networks, on the 65 articles of the sample"
	@rm -rf runs/demo
	@$(BIN)/rl-summ train demo --out runs/demo
	@echo "== Beside the baselines. The 7 held-out articles show that it learnt, and are too few to rank models"
	@$(BIN)/rl-summ evaluate --data rl_summ/data/sample.jsonl --split validation --model runs/demo
	@echo "== The model just trained"
	@$(BIN)/rl-summ summarize --marks --model runs/demo examples/article.txt

test: install
	$(PYTEST)

test-slow: install
	$(PYTEST) -m slow

test-cluster: install
	$(BIN)/pytest -m cluster -rs

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p rl_summ

bench: .venv/installed-bench
	@test -n "$(DATA)" || { echo "Name the news corpus: make bench DATA=abisee/cnn_dailymail:3.0.0" >&2; exit 2; }
	$(BIN)/python -m benchmarks --data "$(DATA)" $(if $(EARLIER),--earlier "$(EARLIER)")

screenshot: install
	PYTHONPATH=tests $(BIN)/python tests/serving/screenshot.py
