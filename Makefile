PYTHON ?= python3

.PHONY: serve test

# Options go in ARGS, as in: make serve ARGS="~/Pictures --port 9000"
serve: .venv/installed
	.venv/bin/codir serve $(ARGS)

test: .venv-test/installed
	.venv-test/bin/ruff check .
	.venv-test/bin/ruff format --check .
	.venv-test/bin/mypy
	.venv-test/bin/lint-imports
	.venv-test/bin/pytest $(ARGS)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --editable .
	touch $@

.venv-test/installed: pyproject.toml
	$(PYTHON) -m venv .venv-test
	.venv-test/bin/pip install --quiet --no-compile --editable ".[test]"
	touch $@
