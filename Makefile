# Needs only Python 3.11+ and make. See docs/running.md.
PYTHON ?= python3
# TORCH=gpu installs PyTorch with CUDA. The choice is remembered.
TORCH ?=
BOOTSTRAP = $(PYTHON) scripts/bootstrap.py $(if $(TORCH),--torch $(TORCH))

.PHONY: run signin test install install-dev lock

# With --parent, the server stops even when make is killed without a chance to tell it.
run: install
	@exec .venv/bin/brainkeep serve --parent $$PPID $(ARGS)

signin: install
	@.venv/bin/brainkeep signin $(ARGS)

# Compiled first, or under PYTHONDONTWRITEBYTECODE each of the many processes that the tests start would do it again.
test: install-dev
	@.venv/bin/python -m compileall -q accounts brainkeep client config context core dashboard erase facts health inference language mcp_server memories procedures sleep transfer web
	.venv/bin/python -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(ARGS)

install:
	@$(BOOTSTRAP)

install-dev:
	@$(BOOTSTRAP) --dev

lock:
	@$(PYTHON) scripts/lock.py $(ARGS)
