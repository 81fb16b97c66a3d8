"""The --host and --port of `serve` and `web`, and whom the web server believes there."""

import argparse
import os

from brainkeep.server.address import DEFAULT_HOST, DEFAULT_PORT, Address
from brainkeep.server.console import say
from config import environment


def parser(command: str, description: str) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(prog=f"brainkeep {command}", description=description)
    made.add_argument("--host", type=_host, default=DEFAULT_HOST, help="address to listen on (default: %(default)s)")
    made.add_argument("--port", type=_port, default=DEFAULT_PORT, help="port to listen on (default: %(default)s)")
    return made


def prepare(address: Address) -> None:
    """Call it before Django loads. The web server inherits what this puts into the environment."""
    address.check_free()
    _allow_host(address)
    if proxies := environment.TRUSTED_PROXIES.read():
        os.environ["FORWARDED_ALLOW_IPS"] = ",".join(proxies)
    os.environ.setdefault("FORWARDED_ALLOW_IPS", "127.0.0.1,::1")


def _host(text: str) -> str:
    if not (host := text.strip("[] ").lower()):
        raise argparse.ArgumentTypeError(f"must be an address such as {DEFAULT_HOST} or 0.0.0.0")
    return host


def _port(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"must be a number from 1 to 65535, not {text!r}")
    return int(text)


def _allow_host(address: Address) -> None:
    """Django refuses a request for a host name that it was not told of."""
    setting = environment.ALLOWED_HOSTS.name
    named = os.environ.get(setting, "").strip()
    if not (named or address.is_loopback):
        # Whoever opens the server to a network reaches it by names that cannot be known here.
        named = "*"
        say(f"Open to the network on {address.host}, without TLS and under any host name. {setting} narrows that.")
    os.environ[setting] = ",".join(filter(None, [named, address.local_name]))
