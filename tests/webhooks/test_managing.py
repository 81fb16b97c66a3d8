from accounts.models import AuditEvent, Member
from core import limits
from erase.member import delete_member
from tests.callers import ok, refusal
from tests.erase.residue import residue
from tests.webhooks.receivers import subscribe
from webhooks.models import Delivery

NEW = {"owner": "agent:bud", "url": "https://receiver.invalid/zorvex", "events": ["job.finished"]}


def test_the_secret_is_shown_once_and_stored_nowhere_in_plain_text(ana, bud):
    first, repeat = (ok(ana.send("POST", "/webhooks", NEW, {"Idempotency-Key": "k"})) for _ in range(2))
    assert repeat == first | {"secret": None}
    assert "secret" not in ok(ana.get("/webhooks"))["results"][0]
    assert residue(first["secret"].removeprefix("whsec_")) == set()


def test_only_an_admins_whole_key_manages_webhooks(ana, bud, eli):
    at = f"/webhooks/{subscribe(ana, bud)['id']}"
    again = f"/webhooks/deliveries/{ok(ana.post(f'{at}/test'))['id']}/resend"
    pinned, reader = ana.with_key(pinned_scopes=["shared"]), ana.with_key(read_only=True)
    for caller in (bud, eli, pinned, reader):
        changes = [caller.post(path) for path in (f"{at}/test", f"{at}/rotate", again)]
        changes += [caller.post("/webhooks", **NEW), caller.patch(at, active=False), caller.delete(at)]
        assert {answer.status_code for answer in changes} == {403}
        reads = {caller.get(path).status_code for path in ("/webhooks", f"{at}/deliveries")}
        assert reads == {200 if caller is reader else 403}


def test_bad_input_names_its_field(ana, bud):
    urls = ["ftp://a.invalid", "https://", "https://a.invalid:99999", "https://me:pw@a.invalid", "http://[", "a b"]
    urls += ["http://10.0.0.5/", "http://[::ffff:10.0.0.5]/", "http://xn--/", "https://a.invalid/\n"]
    for field, value in [*(("url", url) for url in urls), ("owner", "bud"), ("events", [])]:
        assert list(refusal(ana.post("/webhooks", **NEW | {field: value}))["fields"]) == [field], value


def test_a_team_has_a_limited_number(ana, bud, monkeypatch):
    monkeypatch.setattr(limits, "WEBHOOKS", 1)
    subscribe(ana, bud)
    assert refusal(ana.post("/webhooks", **NEW), 409)["code"] == "too_many_webhooks"


def test_deleting_its_owner_deletes_it_with_its_log(ana, eli):
    webhook = subscribe(ana, eli, NEW["url"])
    ok(ana.post(f"/webhooks/{webhook['id']}/test"))
    delete_member(ana.principal.user, Member.objects.get(pk=eli.principal.pk))
    assert not Delivery.objects.exists() and residue("zorvex") == set()


def test_changes_are_audited_and_deleting_leaves_neither_log_nor_url(ana, bud):
    at = f"/webhooks/{ok(ana.post('/webhooks', **NEW))['id']}"
    ok(ana.post(f"{at}/test"))
    ok(ana.patch(at, active=False))
    assert ana.delete(at).status_code == 204
    actions = AuditEvent.objects.filter(action__startswith="webhook.").order_by("pk").values_list("action", flat=True)
    assert list(actions) == ["webhook.create", "webhook.test", "webhook.switch_off", "webhook.delete"]
    assert not Delivery.objects.exists() and residue("zorvex") == set()
