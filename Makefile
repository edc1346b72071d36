# Every target installs what it needs into .venv first.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
PEERS_INSTALLED := .venv-peers/installed

.PHONY: demo test lint compose-test install-test bench peers

demo: $(INSTALLED)
	$(BIN)/hubbub demo $(ARGS)

test: $(INSTALLED)
	$(BIN)/pytest -n auto $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

compose-test: $(INSTALLED)
	$(BIN)/pytest -m compose $(ARGS)

install-test: $(INSTALLED)
	$(BIN)/pytest -m install -n auto $(ARGS)

# Compiled first, as pip has compiled the peers.
bench: $(INSTALLED) peers
	$(BIN)/python -m compileall -q client_sdk collector aggregator fleet_sim cli
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.speed

peers: $(PEERS_INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# The libraries that we compare with need an older NumPy, and so an environment of their own.
$(PEERS_INSTALLED): benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement $<
	touch $@
