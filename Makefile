PYTHON ?= python3
BIN := .venv/bin
PACKAGES := authoring cli columnar datasets generator pipeline runtime writers

.PHONY: demo test lint bench crashes bytecode

.venv/core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/tests: .venv/core tests/requirements.txt
	$(BIN)/pip install --quiet --editable ".[all]" -r tests/requirements.txt
	touch $@

.venv/peers: .venv/tests benchmarks/requirements.txt
	$(BIN)/pip install --quiet -r benchmarks/requirements.txt
	touch $@

demo: .venv/core
	$(BIN)/recordsmith generate examples/cdr/structure.xml -m examples/cdr/mapping.xml -o build/demo/cdr.py
	PYTHONPATH=build/demo $(BIN)/python examples/cdr/show.py examples/cdr/calls.bin

# As an installed package has it. Without it, each command that a test or benchmark starts compiles the source again.
bytecode: .venv/core
	$(BIN)/python -m compileall -q $(PACKAGES)

test: .venv/tests bytecode
	$(BIN)/pytest -n 2 --dist loadfile

# mypy needs the checkout to appear under its import name.
lint: .venv/tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/mypy && ln -sfn ../.. build/mypy/recordsmith
	$(BIN)/mypy -m recordsmith $(PACKAGES:%=-p recordsmith.%)

bench: .venv/peers bytecode
	$(BIN)/python -m benchmarks

# Kills the pipeline at every step of its commit, on a full disk, and at 200 random moments.
crashes: .venv/tests
	for mode in steps full random device s3 grown expiry; do $(BIN)/python tests/pipeline/crashes.py $$mode || exit 1; done
