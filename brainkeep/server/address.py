"""The address that the server listens on: --host and --port, allowed hosts and trusted proxies."""

import argparse
import errno
import http.client
import ipaddress
import os
import socket
from contextlib import closing
from dataclasses import dataclass

from brainkeep.server.console import StartupError, say
from config import environment

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000
# The addresses that stand for every interface, each with one at which this machine then reaches the server.
WILDCARDS = {"0.0.0.0": "127.0.0.1", "::": "::1"}
PROBE_SECONDS = 1


@dataclass(frozen=True)
class Address:
    host: str = DEFAULT_HOST
    port: int = DEFAULT_PORT

    @property
    def local_name(self) -> str:
        """The host as it is written in a URL that works on this machine."""
        host = WILDCARDS.get(self.host, self.host)
        return f"[{host}]" if ":" in host else host

    @property
    def url(self) -> str:
        return f"http://{self.local_name}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def check_free(self) -> None:
        try:
            for family, kind, _, _, address in socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM):
                self._try_to_bind(family, kind, address)
        except (socket.gaierror, UnicodeError):
            raise StartupError(
                f"The host {self.host!r} is not known. Give --host an address of this machine."
            ) from None
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise StartupError(f"Port {self.port} is already in use. Choose another with --port.") from None
            raise StartupError(f"Cannot listen on {self.host} port {self.port}: {error.strerror}.") from None

    def _try_to_bind(self, family: int, kind: int, address: tuple) -> None:
        try:
            with socket.socket(family, kind) as probe:
                # As uvicorn does, so that the closing connections of the last run are not in the way.
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind(address)
        except OSError as error:
            # A name such as localhost may have an IPv6 address on a machine where IPv6 is off.
            if error.errno == errno.EADDRINUSE or family != socket.AF_INET6 or ":" in self.host:
                raise

    def answers(self) -> bool:
        # http.client, because it ignores the proxy variables.
        with closing(http.client.HTTPConnection(self.local_name + f":{self.port}", timeout=PROBE_SECONDS)) as client:
            try:
                client.request("GET", "/healthz")
                client.getresponse()
            except (OSError, http.client.HTTPException):
                return False
        return True


def argument_parser(command: str, description: str) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(prog=f"brainkeep {command}", description=description)
    made.add_argument("--host", type=_host, default=DEFAULT_HOST, help="address to listen on (default: %(default)s)")
    made.add_argument("--port", type=_port, default=DEFAULT_PORT, help="port to listen on (default: %(default)s)")
    return made


def prepare_to_listen(address: Address) -> None:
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
