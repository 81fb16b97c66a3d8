from urllib.parse import urlsplit

from brain_client.cli.webhooks import EVENTS
from webhooks.models import Event


def test_every_event_is_offered():
    assert list(EVENTS) == Event.values


def test_a_webhook_is_managed_with_the_saved_key_of_an_admin(newcomer, server):
    sh = newcomer
    assert "createkey" in sh.run("brain webhooks").err
    sh("brain login --keep-default", server.admin_key)
    # The worker refuses loopback, so nothing is sent.
    url = f"http://localhost:{urlsplit(server.url).port}/hook"
    assert sh.run(f"brain webhooks add {url} --owner agent:nobody").code == 2
    made = sh.json(f"brain webhooks add {url} --owner member:admin --event health.dropped")
    id = made["id"]
    assert (made["url"], made["events"]) == (url, ["health.dropped"])
    assert "whsec_" in sh(f"brain webhooks rotate {id}")

    delivery = sh.json(f"brain webhooks test {id}")["id"]
    headings, row = sh(f"brain webhooks deliveries {id}").splitlines()
    assert delivery in row and row[headings.index("Attempts")] == "0"
    sh(f"brain webhooks resend {delivery}")
    sh(f"brain webhooks switch {id} off")
    assert "off (by_admin)" in sh("brain webhooks")
    assert sh.run(f"brain webhooks resend {delivery}").code == 5

    assert sh.run(f"brain webhooks remove {id}", "n\n").code == 1
    sh(f"brain webhooks remove {id} --yes")
    assert id not in sh("brain webhooks list")
