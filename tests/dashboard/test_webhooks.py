"""From the form to a verified request, through a real server and its worker."""

import re

from playwright.sync_api import expect

from brain_client import Brain
from testkit.server import running_server, wait_until
from tests.dashboard.browser import PHONE, faults, open_page, wait_for_live
from tests.webhooks.receivers import receiving


def test_an_admin_makes_a_webhook_tests_it_and_sends_again(browser):
    errors = []
    with running_server(BRAIN_WEBHOOK_NETWORKS="127.0.0.1") as server, receiving() as receiver:
        page = open_page(browser, server.url, None, errors)
        page.goto(re.search(r"http\S+/sign-in/\S+", server.output)[0])
        page.get_by_role("button", name="Sign in as").click()
        page.wait_for_url(lambda url: "/sign-in" not in url)
        page.goto("/settings/webhooks")
        wait_for_live(page)
        page.get_by_role("button", name="New webhook").click()
        page.get_by_label("URL").fill(receiver.url.replace("//", "//ana:word@"))
        page.get_by_role("button", name="Make webhook").click()
        expect(page.locator(".field:has([name=url]) + .refusal")).to_contain_text("Leave out the user")
        page.get_by_label("URL").fill(receiver.url)
        page.get_by_label("Owner").select_option("member:admin")
        assert faults(page) == []
        page.get_by_role("button", name="Make webhook").click()
        secret = page.locator("#dialog pre").inner_text()
        page.get_by_role("button", name="Done").click()
        expect(page.get_by_role("link", name=receiver.url)).to_be_visible()
        page.get_by_role("link", name=receiver.url).click()
        wait_for_live(page)

        receiver.status = 503
        page.get_by_role("button", name="Send a test").click()
        expect(page.locator("#deliveries")).to_contain_text("did not accept")
        receiver.status = 200
        page.get_by_role("button", name="Send again").click()
        expect(page.locator("#deliveries")).to_contain_text("delivered")
        page.get_by_role("button", name="Rotate the secret").click()
        page.get_by_role("button", name="Rotate", exact=True).click()
        expect(page.locator("#dialog pre")).to_contain_text("whsec_")
        page.get_by_role("button", name="Done").click()
        page.set_viewport_size(PHONE)
        assert faults(page) == []
        page.context.close()

        key = server.command("createkey", "--team", "default", "--member", "admin").stdout.strip()
        with Brain(server.url, key) as brain:
            [webhook] = brain.webhooks.list()
            assert [each.status for each in next(iter(brain.webhooks.deliveries(webhook))).attempts] == [503, 200]
            brain.request("POST", "/sleep", json={"dry_run": True})
            wait_until(lambda: len(receiver.requests) == 3)
            brain.webhooks.delete(webhook)
        assert [event["type"] for event in receiver.events(secret)] == ["webhook.test"] * 2 + ["job.finished"]
        server.stop()
        assert "Traceback" not in server.output and '"error"' not in server.output
    assert errors == []
