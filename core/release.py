"""Brainkeep's version."""

import tomllib
from importlib import metadata
from pathlib import Path


def _version() -> str:
    # A clone may never have been installed, or have been pulled since.
    root = Path(__file__).resolve().parent.parent
    if (root / "manage.py").exists() and (project := root / "pyproject.toml").exists():
        return tomllib.loads(project.read_text(encoding="utf-8"))["project"]["version"]
    return metadata.version("brainkeep")


VERSION = _version()
