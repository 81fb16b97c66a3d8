"""Receivers on loopback, and standing in for the sender."""

import asyncio
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import standardwebhooks

from tests.callers import ok
from webhooks import deliveries, sender
from webhooks.models import Event

TRICKLE = "trickle"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server
        receiver.requests.append((dict(self.headers), self.rfile.read(int(self.headers["Content-Length"]))))
        with suppress(OSError):
            if receiver.status == TRICKLE:
                self.wfile.write(b"HTTP/1.1 200 OK\r\nSlow: ")
                while not receiver.closing.wait(0.05):
                    self.wfile.write(b"z")
                return
            self.send_response(receiver.status)
            self.send_header("Location", receiver.location)
            self.end_headers()
            self.wfile.write(b"the receiver's own words")

    def log_message(self, *arguments):
        pass


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.status, self.location, self.closing = [], 200, "/", threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/hook"

    def events(self, secret):
        """Each is verified."""
        return [standardwebhooks.Webhook(secret).verify(body, headers) for headers, body in self.requests]


@contextmanager
def receiving(tls=None):
    with Receiver() as receiver:
        if tls:
            receiver.socket = tls.wrap_socket(receiver.socket, server_side=True)
        threading.Thread(target=receiver.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield receiver
        finally:
            receiver.closing.set()
            receiver.shutdown()


def subscribe(admin, owner, url="https://receiver.invalid/", events=Event.values):
    return ok(admin.post("/webhooks", owner=owner.principal.handle, url=url, events=events))


def log(admin, webhook):
    """Oldest first."""
    return ok(admin.get(f"/webhooks/{webhook['id']}/deliveries"))["results"][::-1]


def send_due():
    while claimed := deliveries.claim(100):
        for delivery in claimed:
            deliveries.record(delivery, asyncio.run(sender.attempt(delivery)))
