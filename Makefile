PYTHON ?= python3
SET ?= drawn

BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
export DVC_NO_ANALYTICS := 1

.PHONY: install demo test bench

install: .venv/installed

# uv reads the lock file. It goes into .venv itself, so nothing is installed anywhere else.
.venv/installed: pyproject.toml uv.lock
	test -x "$(BIN)/uv" || { $(PYTHON) -m venv .venv && "$(BIN)/python" -m pip install --quiet uv; }
	VIRTUAL_ENV= "$(BIN)/uv" sync --frozen --inexact --all-extras --compile-bytecode --quiet
	"$(BIN)/python" -m compileall -q src
	touch $@

demo: install
	"$(BIN)/feldpost" demo $(SET) $(if $(SOURCE),--source "$(SOURCE)") $(if $(REVISION),--revision "$(REVISION)")
	"$(BIN)/dvc" repro
	"$(BIN)/feldpost" sort data/unseen --out sorted
	@"$(BIN)/feldpost" status
	@echo; cat data/ABOUT.txt; echo
	@echo "Open sorted/index.html. For the commands above, first run: . .venv/bin/activate"

test: install
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/lint-imports" --no-cache --no-logo
	"$(BIN)/mypy"
	"$(BIN)/pytest" -n 2 --dist loadfile --no-loadscope-reorder

bench: install
	"$(BIN)/python" -m benchmarks $(ONLY)
