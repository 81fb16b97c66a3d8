"""The real nginx, with deploy/nginx.conf changed only where an owner would change it."""

import os
import shutil
import socket
import ssl
import subprocess
from contextlib import contextmanager, suppress

import httpx

from testkit.server import ROOT, free_port, wait_until

# Never looked up: every client here connects to loopback, and only says this name.
NAME = "brain.example.com"
MAIN = """
daemon off;
master_process off;
pid {folder}/nginx.pid;
events {{}}
http {{
    access_log off;
    {temporary_paths}
    include {folder}/brainkeep.conf;
}}
"""


class ToLoopback(httpx.HTTPTransport):
    def handle_request(self, request):
        assert request.url.host == NAME
        url, extensions = request.url.copy_with(host="127.0.0.1"), request.extensions | {"sni_hostname": NAME}
        return super().handle_request(
            httpx.Request(request.method, url, headers=request.headers, stream=request.stream, extensions=extensions)
        )


class Nginx:
    def __init__(self, folder):
        folder.mkdir()
        self.folder = folder
        self.port, self.plain_port = free_port(), free_port()
        self.url = f"https://{NAME}:{self.port}"
        self.log = folder / "access.log"
        request = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        request += ["-subj", f"/CN={NAME}", "-addext", f"subjectAltName=DNS:{NAME},IP:127.0.0.1"]
        subprocess.run([*request, "-keyout", "privkey.pem", "-out", "fullchain.pem"], cwd=folder, check=True)
        self.tls = ssl.create_default_context(cafile=folder / "fullchain.pem")

    @contextmanager
    def running(self, ports):
        self._configure(ports)
        # Debian keeps it where an ordinary user's PATH does not lead.
        nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
        with subprocess.Popen([nginx, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
            try:
                wait_until(lambda: process.poll() is not None or self._listens())
                assert process.poll() is None
                yield self
            finally:
                process.terminate()

    def _configure(self, ports):
        site = (ROOT / "deploy" / "nginx.conf").read_text()
        for theirs, ours in {
            "server 127.0.0.1:8000;": " ".join(f"server 127.0.0.1:{port};" for port in ports),
            "listen 80;": f"listen 127.0.0.1:{self.plain_port};",
            "listen 443 ": f"listen 127.0.0.1:{self.port} ",
            "/etc/ssl/brainkeep": str(self.folder),
            "/var/log/nginx/brainkeep.log": str(self.log),
        }.items():
            assert theirs in site
            site = site.replace(theirs, ours)
        (self.folder / "brainkeep.conf").write_text(site)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        paths = " ".join(f"{kind}_temp_path {self.folder}/{kind};" for kind in kinds)
        (self.folder / "nginx.conf").write_text(MAIN.format(folder=self.folder, temporary_paths=paths))

    def _listens(self):
        with suppress(OSError), self.connect():
            return True
        return False

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port))

    def client(self, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        transport = ToLoopback(verify=self.tls)
        return httpx.Client(base_url=self.url, headers=headers, transport=transport, timeout=120, trust_env=False)
