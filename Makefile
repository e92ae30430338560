PYTHON ?= python3

# The tests start hundreds of interpreters, which would each compile every library again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: serve test test-lowest lock

# Options go in ARGS, as in: make serve ARGS="~/Pictures --port 9000"
serve: .venv/installed
	.venv/bin/codir serve $(ARGS)

# deno lints every JavaScript file but the older ones that deno.json lists. The tests' processes
# share the cores, so their libraries' threads must not spin.
test: .venv-test/installed
	.venv-test/bin/ruff check .
	.venv-test/bin/ruff format --check .
	DENO_NO_UPDATE_CHECK=1 .venv-test/bin/deno lint
	.venv-test/bin/mypy
	.venv-test/bin/lint-imports
	OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 .venv-test/bin/pytest --numprocesses auto \
		--maxprocesses 4 --dist loadfile $(ARGS)

# The main jobs, with the lowest version of each dependency that pyproject.toml allows.
test-lowest: .venv-lowest/installed
	.venv-lowest/bin/pytest tests/test_main_jobs.py tests/test_formats.py $(ARGS)

# Brings constraints.txt, the versions that the image and `make test` install, in line with
# pyproject.toml. To move every version to the newest as well: make lock ARGS=--upgrade
lock:
	$(PYTHON) -m venv .venv-lock
	.venv-lock/bin/pip install --quiet --upgrade uv
	.venv-lock/bin/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make lock" --output-file constraints.txt $(ARGS)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --editable .
	touch $@

.venv-test/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-test
	.venv-test/bin/pip install --quiet --constraint constraints.txt uv
	.venv-test/bin/uv pip install --quiet --python .venv-test --constraint constraints.txt --editable ".[test]"
	touch $@

.venv-lowest/installed: pyproject.toml
	$(PYTHON) -m venv --clear .venv-lowest
	.venv-lowest/bin/pip install --quiet uv pytest hypothesis
	.venv-lowest/bin/uv pip install --python .venv-lowest --resolution lowest-direct --editable .
	touch $@
