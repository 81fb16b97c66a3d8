# Needs only Python 3.11+ and make. See docs/running.md.
PYTHON ?= python3
# TORCH=gpu installs PyTorch with CUDA. The choice is remembered.
TORCH ?=
BOOTSTRAP = $(PYTHON) scripts/bootstrap.py $(if $(TORCH),--torch $(TORCH))
# One more than two cores, since the tests of servers spend part of their time waiting.
JOBS ?= 3
PYTEST = .venv/bin/python -m pytest --numprocesses $(JOBS) --no-loadscope-reorder

.PHONY: run signin test test-quick install install-dev lock

# With --parent, the server stops even when make is killed without a chance to tell it.
run: install
	@exec .venv/bin/brainkeep serve --parent $$PPID $(ARGS)

signin: install
	@.venv/bin/brainkeep signin $(ARGS)

test: install-dev
	$(PYTEST) $(ARGS)

test-quick: install-dev
	$(PYTEST) -m "not server and not browser and not slow" $(ARGS)

install:
	@$(BOOTSTRAP)

# The tests start hundreds of processes, and under PYTHONDONTWRITEBYTECODE each would compile all the code again.
install-dev:
	@$(BOOTSTRAP) --dev
	@.venv/bin/python -m compileall -q -x '^\./\.' .

lock:
	@$(PYTHON) scripts/lock.py $(ARGS)
