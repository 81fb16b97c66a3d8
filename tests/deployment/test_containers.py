"""The tests have no Docker engine. These read the files, and catch their drifting away from the code."""

import tomllib

import yaml

from config import environment
from testkit.server import ROOT

SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]


def test_image_is_built_from_all_that_the_wheel_holds():
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    let_in = {line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")}

    assert let_in == {*wheel["only-include"], "pyproject.toml", "requirements.lock", "scripts/bootstrap.py"}


def test_compose_publishes_on_loopback_alone_and_has_no_default_secret():
    settings = [each for service in SERVICES.values() for each in service["environment"].items()]
    secrets = [value for name, value in settings if name.endswith(("PASSWORD", "SECRET_KEY"))]

    assert [port for service in SERVICES.values() for port in service.get("ports", [])] == ["127.0.0.1:8000:8000"]
    assert {value.startswith("${") and ":?" in value for value in secrets} == {True}


def test_compose_passes_only_settings_that_exist():
    passed = set(SERVICES["web"]["environment"])

    assert passed - {setting.name for setting in environment.declared()} == {"PGPASSWORD"}
