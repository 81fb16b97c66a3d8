"""Using the dashboard as a member: through Django's test client, or in Chromium."""

import json
import shutil
import threading
from contextlib import contextmanager

import uvicorn
from axe_playwright_python.base import AXE_SCRIPT
from django.conf import settings
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect, sync_playwright

from testkit.server import free_port, wait_until

DESKTOP = {"width": 1360, "height": 900}
PHONE = {"width": 390, "height": 844}
MARKUP = '<img src=x onerror="alert(1)">'
# Django admin's links fade from one theme's colour to the other's, and have no contrast on the way.
# They are sent to their end, not awaited: nothing limits how long `page.evaluate` waits.
FINISH_COLOUR_FADES = """() => {
    const fades = () => document.getAnimations().filter(animation => animation.transitionProperty?.endsWith("color"));
    // An element that inherits a colour starts a fade of its own when its parent's ends.
    for (let depth = 0; depth < 20 && fades().length; depth++) fades().forEach(fade => fade.finish());
}"""
# Without the rules whose findings `faults` would drop, among which are the slowest.
RUN_AXE = """() => {
    const mild = axe._audit.rules.filter(rule => ["minor", "moderate"].includes(rule.impact));
    const rules = Object.fromEntries(mild.map(rule => [rule.id, {enabled: false}]));
    return axe.run({rules, preload: false, resultTypes: ["violations"]}).then(run => run.violations);
}"""


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


class Reader:
    """A member without a browser. Give it a Caller, such as the fixture `ana`."""

    def __init__(self, caller):
        self.client = signed_in(caller.principal.user)

    def see(self, path, /, **query):
        response = self.client.get(path, query)
        assert response.status_code == 200, response.text
        return response.text

    def post(self, path, /, **fields):
        return self.client.post(path, fields, headers={"HX-Request": "true"})

    def do(self, path, /, **fields):
        """An action that succeeds."""
        response = self.post(path, **fields)
        assert response.status_code < 300 and "refused" not in _told(response), _told(response)
        return response

    def refusal(self, path, /, **fields):
        """The message of an action that is refused."""
        return _told(self.post(path, **fields))["refused"]["message"]

    def queries(self, path, /, **query):
        """How many queries a page costs, once the session has settled."""
        self.see(path, **query)
        with CaptureQueriesContext(connection) as captured:
            self.see(path, **query)
        return len(captured)


def _told(response):
    return json.loads(response.headers.get("HX-Trigger", "{}"))


@contextmanager
def serving():
    """The web process, WebSocket included, on a thread of this one. Yields its address."""
    port = free_port()
    server = uvicorn.Server(uvicorn.Config("config.asgi:application", port=port, lifespan="off", log_level="warning"))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    wait_until(lambda: server.started)
    try:
        yield f"http://127.0.0.1:{port}"
    finally:
        server.should_exit = True
        thread.join()


@contextmanager
def chromium():
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser
        browser.close()


def open_page(browser, address, user, errors, **options):
    """A tab in which `user` is signed in. Whatever its console complains of goes into `errors`."""
    context = browser.new_context(**{"base_url": address, "viewport": DESKTOP, "locale": "en-GB", **options})
    if user:
        name = settings.SESSION_COOKIE_NAME
        context.add_cookies([{"name": name, "value": signed_in(user).cookies[name].value, "url": address}])
    page = context.new_page()

    def note(message):
        # htmx logs these for a request that a newer one, or leaving the page, has cut short. A failure logs more.
        if message.type == "error" and not message.text.startswith(("htmx:afterRequest", "htmx:sendAbort")):
            errors.append(f"{page.url}: {message.text}")

    page.on("console", note)
    page.on("pageerror", lambda error: errors.append(f"{page.url}: {error}"))
    return page


def wait_for_live(page):
    expect(page.locator("#connection")).to_have_text("Live")


def wait_for_answers(page):
    """Until its scripts have run and htmx has its answers. Before that, things move, are dimmed, or ignore a click."""
    page.wait_for_load_state()
    expect(page.locator(".htmx-request")).to_have_count(0)


def faults(page):
    """What axe finds serious or critical, and a page that is wider than its window."""
    wait_for_answers(page)
    if page.evaluate("!window.axe"):
        page.evaluate(AXE_SCRIPT)
    page.evaluate(FINISH_COLOUR_FADES)
    violations = page.evaluate(RUN_AXE)
    found = [
        f"{violation['id']}: {node['html'][:160]}"
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"][:3]
    ]
    overflows = page.evaluate("document.documentElement.scrollWidth > innerWidth")
    return [*found, *(["wider than the window"] if overflows else [])]
