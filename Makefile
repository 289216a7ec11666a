# Each target sets up what it needs: a Python environment here, and Verilator on its first use.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP_INSTALL := $(BIN)/python -m pip install --quiet --no-compile
PACKAGES := --editable '.[dev,soc]'
PYTEST := $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

.PHONY: demo test test-all test-yosys lint bench soak mutate coverage fuzz install clean

demo: install
	$(BIN)/gibbs demo

test: install
	$(PYTEST) -m "not slow and not yosys"

test-all: test
	$(PYTEST) -m "slow or yosys"

# The proofs, and the tests that synthesise. They first fetch or compile their tools.
test-yosys: install
	$(PYTEST) -m yosys

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Several hours. PARTS picks some of the tables, as in `make bench PARTS="array simulators"`.
bench: install
	PYTHONPATH=tests $(BIN)/python -m benchmarks $(PARTS)

# The long checks of docs/test-plan.md. Each variable that is set becomes an option, as in `make soak SEED=7 CORES=1`.
option = $(if $($(1)),--$(2)=$($(1)))
LONG_CHECK := PYTHONPATH=tests $(BIN)/python -m

soak: install
	$(LONG_CHECK) soak $(call option,SEED,seed) $(call option,CORES,cores) $(call option,SAMPLES,samples)

mutate: install
	$(LONG_CHECK) mutation $(call option,SEED,seed) $(call option,FAULTS,faults) $(PARTS)

coverage: install
	$(LONG_CHECK) holes $(PARTS)

fuzz: install
	$(LONG_CHECK) fuzz $(call option,SEED,seed) $(call option,INPUTS,inputs) $(PARTS)

install: $(VENV)/installed

# Debian's Python comes without ensurepip, so the environment falls back on any pip there is.
# uv installs several times as fast as pip, but knows nothing of a mirror that pip is set up for.
$(VENV)/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
	  { echo "Python 3.11 or later is needed: install it, or name it as in 'make PYTHON=python3.12'." >&2; exit 2; }
	@$(PYTHON) -m venv $(VENV) >/dev/null 2>&1 || \
	  { $(PYTHON) -m venv --without-pip $(VENV) && $(PYTHON) -m pip --python $(BIN)/python install --quiet pip; } || \
	  { echo "Python cannot make an environment with pip. On Debian or Ubuntu: apt install python3-venv" >&2; exit 2; }
	@echo "Installing the Python packages into $(VENV)"
	$(PIP_INSTALL) uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python $(PACKAGES) || $(PIP_INSTALL) $(PACKAGES)
	@touch $@

clean:
	rm -rf $(VENV) build gibbs-demo gibbs-build
