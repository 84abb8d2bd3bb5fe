# `make demo` and `make test` work on a fresh machine that has Python 3.11 or later and Rust.
PYTHON ?= python3
BIN := .venv/bin
RUST_SOURCES := Cargo.toml Cargo.lock $(shell find crates -name '*.rs' -o -name Cargo.toml)
# Otherwise cargo keeps to make's number of jobs.
ALL_CORES := MAKEFLAGS= MFLAGS=

.PHONY: demo test test-rust test-data lint bench api site check-install check-frozen check-arm check-windows build tools adapter cargo

demo: build adapter
	$(BIN)/amble demo

# Rust compiles while pip downloads.
test: cargo $(BIN)/pip
	@$(MAKE) --no-print-directory --jobs=2 test-rust test-data tools
	@# OpenGL would do for most tests, but takes longer.
	-@$(BIN)/amble doctor | grep -Eq ', (Vulkan|Metal), ' || sh scripts/install-software-adapter.sh
	@# Containers often turn bytecode off, and then each process that a test starts compiles amble.
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

# With the whole workspace, the libraries have the same features as in the wheel, and are built once.
test-rust:
	@$(ALL_CORES) cargo test --release --quiet --workspace

test-data:
	-@$(MAKE) --no-print-directory --silent tests/node/node_modules
	@# amble reads only Anny's data, so the tests do without the PyTorch that it would bring.
	$(BIN)/pip install --quiet --no-deps 'anny>=0.6.2,<0.7'

lint: tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest amble._native --allowlist scripts/stubtest-allowed.txt
	$(BIN)/lint-imports
	cargo fmt --check
	rustfmt --check --edition 2024 crates/animation/src/modifiers/solvers/*.rs
	PYO3_PYTHON=$(CURDIR)/$(BIN)/python cargo clippy --release --all-targets -- -D warnings

bench: tools
	$(BIN)/python -m benchmarks

api: tools
	$(BIN)/python scripts/api.py

# WAYS may also hold sdist and git.
WAYS ?= wheel
check-install: tools adapter
	sh scripts/check-install.sh $(WAYS)

check-frozen: tools adapter
	sh scripts/check-install.sh frozen

# TESTS may name other tests than the core's.
check-arm check-windows: tools
	sh scripts/check-platform.sh $(@:check-%=%) $(TESTS)

site: tools
	$(BIN)/mkdocs build --quiet --strict

# The demo needs the renderer alone. The tools add the other extras, which are far larger.
build: .venv/built
tools: .venv/tools

adapter: build
	@$(BIN)/amble doctor --check-gpu >/dev/null 2>&1 || sh scripts/install-software-adapter.sh

cargo:
	@command -v cargo >/dev/null || { echo "amble needs Rust 1.89 or later: see https://rustup.rs"; exit 1; }

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "amble needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/built: EXTRA := render
.venv/tools: EXTRA := dev
.venv/built .venv/tools: pyproject.toml $(RUST_SOURCES) | cargo $(BIN)/pip
	@# Most of these packages' modules are never imported, so compiling them all would only take time.
	$(ALL_CORES) $(BIN)/pip install --quiet --no-compile --no-warn-conflicts --editable '.[$(EXTRA)]'
	@touch $@ .venv/built

# Khronos's validator and three.js, which check exported files. Without npm those tests are skipped.
tests/node/node_modules: tests/node/package.json
	cd tests/node && npm install --no-package-lock --ignore-scripts --no-audit --no-fund
	@touch $@
