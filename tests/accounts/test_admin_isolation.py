import pytest
from django.contrib.auth.models import Permission, User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.keys import issue_key
from accounts.models import Agent, AuditEvent, Grant, Job, Key, Member, Scope, Team
from accounts.teams import add_member, ensure_agent, ensure_team
from tests.dashboard.browser import signed_in

PAGES = ["team", "member", "agent", "principal", "scope", "grant", "key", "auditevent", "job"]
SERVER_PAGES = ["auth/user", "django_q/schedule", "django_q/success", "django_q/failure", "django_q/ormq"]
PICKERS = [("principal", "team"), ("key", "principal"), ("grant", "principal"), ("grant", "scope")]


def furnished(name):
    """One row for each page, all of which carry the team's name."""
    team = ensure_team(name)
    agent = ensure_agent(team, f"{name}-agent")
    scope = Scope.objects.create(team=team, name=f"{name}-scope")
    return {
        "team": team,
        "member": add_member(team, User.objects.create_user(f"{name}-admin"), "admin"),
        "agent": agent,
        "principal": agent,
        "scope": scope,
        "grant": Grant.objects.create(principal=agent, scope=scope),
        "key": issue_key(agent).record,
        "auditevent": AuditEvent.objects.create(team=team, who=agent.handle, action=f"{name}.acted"),
        "job": Job.objects.create(team=team, principal=agent, kind="batch"),
    }


@pytest.fixture
def ours(db):
    return furnished("acme")


@pytest.fixture
def theirs(db):
    return furnished("rival")


@pytest.fixture
def admin(ours, theirs):
    # Being in the other team, in a lesser role, must open nothing of it here.
    add_member(theirs["team"], ours["member"].user, "editor")
    return signed_in(ours["member"].user)


@pytest.fixture
def root(ours, theirs):
    return signed_in(User.objects.create_superuser("root"))


def pick(client, model, field, term=""):
    query = {"app_label": "accounts", "model_name": model, "field_name": field, "term": term}
    return client.get("/admin/autocomplete/", query)


@pytest.mark.parametrize("page", PAGES)
def test_team_admin_sees_only_their_own_team(admin, root, ours, theirs, page):
    url = f"/admin/accounts/{page}/"
    for query in ({}, {"q": "a"}):
        assert "acme" in admin.get(url, query).text
        assert "rival" not in admin.get(url, query).text
    assert "rival" in root.get(url).text
    for view in ("change", "history"):
        assert "acme" in admin.get(f"{url}{ours[page].pk}/{view}/", follow=True).text
        refused = admin.get(f"{url}{theirs[page].pk}/{view}/", follow=True).text
        assert "doesn’t exist" in refused and "rival" not in refused


@pytest.mark.parametrize(("model", "field"), PICKERS)
def test_pickers_offer_only_the_own_team(admin, root, theirs, model, field):
    assert "acme" in pick(admin, model, field).text
    assert "rival" not in pick(admin, model, field).text
    assert "rival" in pick(root, model, field).text
    page = "agent" if model == "principal" else model
    assert "rival" not in admin.get(f"/admin/accounts/{page}/add/", {field: theirs[field].pk}).text


@pytest.mark.parametrize(
    ("model", "field", "rest"),
    [
        (Agent, "team", {"name": "new"}),
        (Member, "team", {"username": "new", "role": "admin"}),
        (Scope, "team", {"name": "new"}),
        (Key, "principal", {}),
    ],
)
def test_posted_id_must_be_of_the_own_team(admin, ours, theirs, model, field, rest):
    url, before = f"/admin/accounts/{model._meta.model_name}/add/", model.objects.count()

    refused = admin.post(url, {field: theirs[field].pk, **rest}).text
    assert "Select a valid choice" in refused and "rival" not in refused
    assert admin.post(url, {field: "no id", **rest}).status_code == 400
    assert model.objects.count() == before

    admin.post(url, {field: ours[field].pk, **rest})
    assert model.objects.count() == before + 1
    assert AuditEvent.objects.latest("id").who == "member:acme-admin"


def test_no_grant_crosses_teams(admin, root, ours, theirs):
    def grant(client, scope):
        form = {"principal": ours["member"].pk, "scope": scope.pk, "level": 1}
        return client.post("/admin/accounts/grant/add/", form)

    assert "Select a valid choice" in grant(admin, theirs["scope"]).text
    assert "no grant crosses teams" in grant(root, theirs["scope"]).text
    assert grant(admin, ours["scope"]).status_code == 302
    assert "already exists" in grant(admin, ours["scope"]).text
    assert [grant.scope for grant in ours["member"].grants.all()] == [ours["scope"]]


def test_actions_pass_over_another_teams_rows(admin, ours, theirs):
    for page, action in (("key", "revoke"), ("grant", "delete_selected"), ("team", "switch_off")):
        chosen = [ours[page].pk, theirs[page].pk]
        admin.post(f"/admin/accounts/{page}/", {"action": action, "_selected_action": chosen, "post": "yes"})

    assert admin.post(f"/admin/accounts/key/{theirs['key'].pk}/revoke/").status_code == 404
    assert list(Key.objects.filter(revoked_at=None)) == [theirs["key"]]
    assert list(Grant.objects.all()) == [theirs["grant"]]
    assert not Member.objects.filter(is_active=False).exists()


@pytest.mark.parametrize("page", SERVER_PAGES)
def test_server_tables_are_for_server_admins_whatever_the_permissions(admin, root, ours, page):
    ours["member"].user.user_permissions.set(Permission.objects.all())

    assert root.get(f"/admin/{page}/").status_code == 200
    assert page in root.get("/admin/").text
    assert page not in admin.get("/admin/").text
    for view in ("", "add/", "1/change/", "1/history/", "1/delete/"):
        assert admin.get(f"/admin/{page}/{view}").status_code == 403


def test_only_a_server_admin_makes_teams_and_server_admins(admin, root, ours):
    user = ours["member"].user
    promotion = (f"/admin/auth/user/{user.pk}/change/", {"is_superuser": "on", "is_active": "on"})
    new_team = ("/admin/accounts/team/add/", {"name": "third", "time_zone": "UTC"})

    assert [admin.post(*each).status_code for each in (promotion, new_team)] == [403, 403]
    assert admin.get(f"/admin/auth/user/{user.pk}/password/").status_code == 403
    assert pick(admin, "principal", "user").status_code == 403
    assert not User.objects.get(pk=user.pk).is_superuser

    assert [root.post(*each).status_code for each in (promotion, new_team)] == [302, 302]
    assert User.objects.get(pk=user.pk).is_superuser
    assert Team.objects.get(name="third").scopes.get().name == "shared"


@pytest.mark.parametrize("page", ["auditevent", "job"])
def test_audit_log_and_jobs_are_read_only_even_for_a_server_admin(root, ours, page):
    url = f"/admin/accounts/{page}/"

    assert root.get(f"{url}{ours[page].pk}/change/").status_code == 200
    for view in ("add/", f"{ours[page].pk}/change/", f"{ours[page].pk}/delete/"):
        assert root.post(url + view, {"post": "yes"}).status_code == 403


def test_admin_is_closed_to_the_signed_out_and_to_whoever_stops_being_an_admin(client, admin, ours):
    assert client.get("/admin/", follow=True).redirect_chain[-1][0] == "/sign-in?next=%2Fadmin%2F"
    assert admin.get("/admin/").status_code == 200

    for change in ({"role": "editor"}, {"role": "admin", "is_active": False}):
        Member.objects.filter(pk=ours["member"].pk).update(**change)
        assert admin.get("/admin/accounts/key/", follow=True).status_code == 403


def test_5000_scopes_cost_no_more_queries_and_fill_no_form(admin, ours):
    agent, team = ours["agent"], ours["team"]
    urls = [f"/admin/accounts/{page}/" for page in ("scope", "grant", "key", "auditevent", "grant/add", "key/add")]
    urls.append("/admin/autocomplete/?app_label=accounts&model_name=grant&field_name=scope")

    def queries(url):
        with CaptureQueriesContext(connection) as captured:
            assert len(admin.get(url).content) < 100_000
        return len(captured)

    few = [queries(url) for url in urls]
    own = agent.scopes.get()
    scopes = Scope.objects.bulk_create(
        Scope(team=team, name=f"{own}/customer-{n}", kind="sub", owner=agent, parent=own) for n in range(5000)
    )
    for scope in scopes[:30]:
        Grant.objects.create(principal=ours["member"], scope=scope)
        issue_key(agent, pinned_scopes=[scope.name])

    assert [queries(url) for url in urls] == few
    found = pick(admin, "grant", "scope", "customer-4999").json()["results"]
    assert [each["text"] for each in found] == ["agent:acme-agent/customer-4999 (acme)"]
