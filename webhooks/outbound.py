"""A POST to a URL that a team chose, guarded against server-side request forgery (SSRF).

The name is resolved once, every address is checked, and the connection goes to a checked address. No redirect is
followed, no proxy is used, and the answer's body is never read.
"""

import asyncio
import socket
import ssl
from contextlib import suppress
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx
from django.conf import settings

Address = IPv4Address | IPv6Address

# For the whole attempt. httpx times each read alone, so an answer that trickles would never time out.
DEADLINE_SECONDS = 15
CONNECT_SECONDS = 5
PRIVATE = "Its address is not a public one. The server's admin can allow it in BRAIN_WEBHOOK_NETWORKS."

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Some releases of Python call these global: protocol assignments, Azure's host agent, and 6to4.
_NOT_PUBLIC = [ip_network(each) for each in ("192.0.0.0/24", "168.63.129.16/32", "2002::/16")]


class NotSent(Exception):
    """Its message is ours alone, and is safe to show: it holds nothing that the receiver or the resolver said."""


def is_allowed(address: Address) -> bool:
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _NAT64):
        address = IPv4Address(address.packed[-4:])
    if any(address in ip_network(network) for network in settings.WEBHOOK_NETWORKS):
        return True
    is_unicast = address in _GLOBAL_UNICAST if address.version == 6 else not address.is_multicast
    return is_unicast and address.is_global and not any(address in network for network in _NOT_PUBLIC)


def check_url(text: str) -> None:
    """Raises ValueError for what is wrong on the face of it. It looks nothing up: a name is judged when it is used."""
    try:
        url = httpx.URL(text)
        is_usable = url.scheme in ("http", "https") and url.host and (url.port is None or 0 < url.port < 2**16)
    except (httpx.InvalidURL, ValueError):
        is_usable = False
    if not is_usable or " " in text or b"%" in url.raw_host:
        raise ValueError("Give a full URL, such as https://example.com/hooks/brainkeep.")
    if url.userinfo:
        raise ValueError("Leave out the user and password. The signature tells the receiver who is sending.")
    if (address := _literal(url.host)) and not is_allowed(address):
        raise ValueError(PRIVATE)


def resolve(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


async def post(url: str, headers: dict[str, str], body: str) -> int:
    """The status of the answer. Raises NotSent where there is none."""
    try:
        async with asyncio.timeout(DEADLINE_SECONDS):
            target = httpx.URL(url)
            *others, last = await _checked_addresses(target.raw_host.decode())
            for address in others:
                with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                    return await _post_to(address, target, headers, body)
            return await _post_to(last, target, headers, body)
    except TimeoutError:
        raise NotSent(f"No answer within {DEADLINE_SECONDS} seconds.") from None
    except (httpx.ConnectError, httpx.ConnectTimeout, ssl.SSLError) as error:
        is_tls = isinstance(error, ssl.SSLError) or "[SSL" in str(error)
        raise NotSent("TLS failed. Check its certificate." if is_tls else "Could not connect.") from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        raise NotSent(f"The exchange broke off ({type(error).__name__}).") from None


def _literal(host: str) -> Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


async def _checked_addresses(host: str) -> list[Address]:
    found = [host] if _literal(host) else []
    with suppress(OSError, UnicodeError):
        found = found or await asyncio.to_thread(resolve, host)
    if not (addresses := [ip_address(each) for each in dict.fromkeys(found)]):
        raise NotSent("Its host name could not be resolved.")
    if not all(map(is_allowed, addresses)):
        raise NotSent(PRIVATE)
    return addresses


async def _post_to(address: Address, url: httpx.URL, headers: dict[str, str], body: str) -> int:
    # The bare transport knows no proxy variables, cookies or redirects.
    request = httpx.Request(
        "POST",
        url.copy_with(host=str(address)),
        headers={**headers, "Host": url.netloc.decode()},
        content=body,
        extensions={"sni_hostname": url.raw_host.decode(), "timeout": {"connect": CONNECT_SECONDS}},
    )
    async with httpx.AsyncHTTPTransport(verify=_tls()) as transport:
        response = await transport.handle_async_request(request)
        await response.aclose()
    return response.status_code


@cache
def _tls() -> ssl.SSLContext:
    """Honours SSL_CERT_FILE, for a company's own certificate authority."""
    return httpx.create_ssl_context()
