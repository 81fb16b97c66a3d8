import asyncio
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.callers import ok
from tests.webhooks.receivers import log, send_due, subscribe
from webhooks import outbound

NOT_PUBLIC = """0.0.0.0 10.0.0.5 100.64.0.1 127.0.0.1 169.254.0.9 172.16.0.1 192.0.0.9 192.168.1.1 224.0.0.1 240.0.0.1
:: ::1 ::10.0.0.5 ::ffff:10.0.0.5 64:ff9b::10.0.0.5 64:ff9b:1::1 2002:a00:5:: 2001::1 fd00::1 fe80::1 fec0::1 ff02::1"""


def post(url):
    return asyncio.run(outbound.post(url, {}, "{}"))


def test_only_public_addresses_and_the_listed_networks_are_allowed(settings):
    def allowed(addresses):
        return [each for each in addresses.split() if outbound.is_allowed(ip_address(each))]

    settings.WEBHOOK_NETWORKS = []
    assert allowed(NOT_PUBLIC) == []
    assert len(allowed("11.0.0.1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1 2a00::1")) == 4
    settings.WEBHOOK_NETWORKS = ["10.0.0.0/24"]
    assert allowed(NOT_PUBLIC) == ["10.0.0.5", "::ffff:10.0.0.5", "64:ff9b::10.0.0.5"]


def test_loopback_is_refused_by_default_by_name_too(receiver, names, settings):
    settings.WEBHOOK_NETWORKS, names["hooks.test"] = [], ["127.0.0.1"]
    for url in (receiver.url, f"http://hooks.test:{receiver.server_port}/"):
        with pytest.raises(outbound.NotSent, match="not a public one"):
            post(url)
    assert receiver.requests == []


def test_a_name_is_resolved_once_for_each_attempt_and_every_address_is_checked(receiver, monkeypatch):
    answers = iter([["127.0.0.1"], ["127.0.0.2"], ["127.0.0.1", "127.0.0.2"], []])
    monkeypatch.setattr(outbound, "resolve", lambda host: next(answers))
    host = f"hooks.test:{receiver.server_port}"
    assert post(f"http://{host}/") == 200
    for why in ("not a public one", "not a public one", "could not be resolved"):
        with pytest.raises(outbound.NotSent, match=why):
            post(f"http://{host}/")
    assert [headers["Host"] for headers, _ in receiver.requests] == [host]


def test_neither_a_redirect_nor_a_proxy_variable_is_followed(ana, bud, receiver, listen, monkeypatch):
    other = listen()
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{other.server_port}")
    monkeypatch.setenv("no_proxy", "")
    receiver.status, receiver.location = 307, other.url
    webhook = subscribe(ana, bud, receiver.url)
    ok(ana.post(f"/webhooks/{webhook['id']}/test"))
    send_due()
    assert "redirect" in log(ana, webhook)[0]["attempts"][0]["error"]
    assert (len(receiver.requests), other.requests) == (1, [])


def test_tls_is_for_the_name_though_the_connection_is_to_an_address(listen, names, tmp_path, monkeypatch):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=hooks.test")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("hooks.test")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, file = serialization.Encoding.PEM, tmp_path / "hooks.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(certificate.public_bytes(pem) + private)
    tls, asked_for = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    tls.load_cert_chain(file)
    tls.sni_callback = lambda socket, name, context: asked_for.append(name)
    monkeypatch.setattr(outbound, "_tls", lambda: ssl.create_default_context(cafile=file))
    names["hooks.test"] = names["other.test"] = ["127.0.0.1"]
    port = listen(tls).server_port

    assert post(f"https://hooks.test:{port}/") == 200
    with pytest.raises(outbound.NotSent, match="TLS failed"):
        post(f"https://other.test:{port}/")
    assert asked_for == ["hooks.test", "other.test"]
