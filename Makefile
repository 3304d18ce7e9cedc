# Needs only Python 3.11+ and make. `make run CONFIG=my.yaml CORES=4` runs another study.
PYTHON ?= python3
CORES ?= all
CONFIG ?= config/config.yaml
VENV := .venv
BIN := $(VENV)/bin
RULES_ENVIRONMENT := workflow/envs/spherekernels.yaml
READY := $(VENV)/.installed
LOWEST := $(VENV)-lowest
ACTIVE := PATH="$(CURDIR)/$(BIN):$$PATH"

STUDY := $(ACTIVE) python -m spherekernels.cli.in_clone --cores $(CORES)
PUBLISHED := $(BIN)/python -m spherekernels.cli.published

.PHONY: run theory paper verify figures publish test test-slurm test-lowest lint docs schema lock

run: $(READY)
	@$(STUDY) "$(CONFIG)"

theory: $(READY)
	@$(STUDY) "$(CONFIG)" --theory

paper: $(READY)
	@$(STUDY) config/paper.yaml

# Runs the paper's study and holds it to the published tables. ONLY=sp500,nugent picks data sets.
verify: $(READY)
	@$(STUDY) config/paper.yaml $(if $(ONLY),--only "$(ONLY)")
	@$(PUBLISHED) verify results/$(if $(ONLY),partial,paper)

figures: $(READY)
	@$(PUBLISHED) figures results/figures "$(CONFIG)"

# The report of all data sets is large, so that of one stands as the example.
publish: paper
	@$(STUDY) config/paper.yaml --only cirrhosis
	$(PUBLISHED) publish results/paper results/partial/report.html

# The tests start Python often, and without bytecode each start compiles all that it imports.
test: $(READY)
	$(ACTIVE) PYTHONDONTWRITEBYTECODE= pytest -n 2 --dist loadfile --no-loadscope-reorder

# Needs root, and Debian's slurm-wlm and munge: see docs/reference/slurm.md.
test-slurm: $(READY)
	$(ACTIVE) python tests/slurm/run_study.py

# A small study on the lowest version of each dependency that pyproject.toml allows. Needs uv.
test-lowest:
	uv venv --quiet --clear --python 3.11 $(LOWEST)
	uv pip install --quiet --python $(LOWEST) --resolution lowest-direct \
		--reinstall-package spherekernels ".[all]"
	$(LOWEST)/bin/python -I tests/lowest/run_study.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(ACTIVE) snakefmt --check Snakefile workflow

# The manual as a site in results/site, with the docstrings' page. A broken link fails it.
docs: $(READY)
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . results/site

schema: $(READY)
	$(BIN)/python -m spherekernels.study.config > workflow/schemas/config.schema.json

# For maintainers; needs uv.
lock:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock
	sed -i.old '/^      - /d' $(RULES_ENVIRONMENT) && rm $(RULES_ENVIRONMENT).old
	uv pip compile pyproject.toml --extra all --constraint requirements.lock --python-version 3.11 \
		--no-header --no-annotate --quiet | sed 's/^/      - /' >> $(RULES_ENVIRONMENT)

$(READY): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit( \
		"Python 3.11 or newer is needed: make run PYTHON=/path/to/python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --no-compile --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@
