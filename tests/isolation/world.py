"""Two teams, the callers who walk them, and the victim's records."""

import re
from dataclasses import dataclass, field
from datetime import date

from django.apps import apps
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.db import connection
from django.utils import timezone
from django_q.models import Schedule, Task

from accounts.keys import revoke_key
from accounts.models import AuditEvent, Level, LlmConfig, LlmUsage, Scope
from accounts.teams import add_member, ensure_agent, ensure_team
from core.database import fetch
from memories.models import SourceWeight
from memories.upkeep import plans
from sso.models import JoinRule, Provider, Requirement
from tests.callers import Caller, ok
from tests.dashboard.browser import signed_in
from tests.isolation.stock import settle, stock, team_stock

CANARY = "zorvex"


@dataclass
class Walker:
    key: str
    # The cookie of a session, for those who have one.
    session: str = ""
    # The caller's own records.
    own: dict = field(default_factory=dict)


def member(team, name, role):
    return Caller(add_member(team, User.objects.create_user(name), role))


def walker(caller, own):
    return Walker(caller.key, signed_in(caller.principal.user).session.session_key, own)


def rival_team():
    """Its admin, whose scope, slugs and entities have the same names as the victim's."""
    # The server's, which all may see. Its secret is unreadable, so no probe makes the server call it.
    Provider.objects.create(name="Staff", slug="staff", issuer="https://login.invalid", client_id="brainkeep")
    rex = member(ensure_team("rival"), "rex", "admin")
    Scope.objects.create(team=rex.principal.team, name="vault")
    return walker(rex, stock(rex, "vault", "quillon") | {"member_pk": rex.principal.pk})


class VictimsTeam:
    """As it is before the victim has stored anything."""

    def __init__(self):
        self.team = team = ensure_team("acme")
        self.olga, tom = member(team, "olga", "admin"), member(team, "tom", "editor")
        self.bud = ensure_agent(team, "bud")
        own = stock(tom, "member:tom", "marlow") | {"member_pk": tom.principal.pk}
        self.public = tom.remember("Gaskets are on the agenda.", scope="shared")["id"]
        self.names = team_stock(self.olga, "acme-only")
        self.names["teammate_pk"], self.names["teammate_user_pk"] = tom.principal.pk, tom.principal.user_id
        self.teammate = walker(tom, own)
        self.pinned = Walker(self.olga.with_key(pinned_scopes=["member:tom"]).key, own=own)
        settle(self.olga)

    def fill(self):
        """Stores the victim's records, and returns their names."""
        olga, team = self.olga, self.team
        vault = Scope.objects.create(team=team, name="vault", description=CANARY)
        names = stock(olga, "vault", CANARY)
        names["private"] = olga.remember(f"{CANARY} is a note to myself.")["id"]
        olga.remember(f"{CANARY} put it there.", scope="vault", refs=[self.public])
        acting = {"Brainkeep-Agent": "bud"}
        ok(olga.send("POST", "/memories", {"content": f"{CANARY} has gaskets.", "type": "world"}, acting))
        ok(olga.send("POST", "/working-memory", {"content": f"Ring {CANARY}"}, acting))
        settle(olga)
        self.readers = self._readers(names)
        preview = signed_in(olga.principal.user).post(f"/procedures/{names['procedure']}/preview")
        return {
            **names,
            **self.names,
            **_server_rows(),
            "draft": re.search(r'name="draft" value="([^"]+)"', preview.text)[1],
            "fingerprint": plans.plan_curate(vault).fingerprint,
            "public": self.public,
            "team_pk": team.pk,
            "provider_pk": (provider := Provider.objects.get()).pk,
            "rule_pk": JoinRule.objects.create(team=team, provider=provider, value=f"{CANARY}.example").pk,
            "requirement_pk": Requirement.objects.create(team=team).pk,
            "agent_pk": self.bud.pk,
            "member_pk": olga.principal.pk,
            "user_pk": olga.principal.user_id,
            "grant_pk": vault.grants.earliest("pk").pk,
            "audit_pk": AuditEvent.objects.filter(team=team).latest("pk").pk,
            "weight_pk": SourceWeight.objects.get(team=team).pk,
            "usage_pk": LlmUsage.objects.create(team=team, day=date(2025, 1, 1), last_failure=CANARY).pk,
        }

    def _readers(self, names):
        """Those who may read the victim's scope, or once could."""
        own = names | {"member_pk": self.olga.principal.pk}
        vic, gil, gone = (member(self.team, *each) for each in [("vic", "viewer"), ("gil", "editor"), ("ex", "admin")])
        vic.grant("vault", Level.MANAGE)
        gil.grant("vault", Level.READ)
        revoked = self.olga.with_key()
        revoke_key(revoked.actor.key)
        ended = Walker(revoked.key, walker(gone, own).session, own)
        User.objects.filter(username="ex").update(is_active=False)
        root = Caller(add_member(ensure_team("staff"), User.objects.create_superuser("root"), "admin"))
        return {
            "owner": walker(self.olga, own),
            "server admin": walker(root, own),
            "viewer": walker(vic, own),
            "reader": Walker(gil.key, own=own),
            "read-only key": Walker(self.olga.with_key(read_only=True).key, own=own),
            "revoked": ended,
        }


def _server_rows():
    task = {"func": "math.floor", "args": (1,), "kwargs": {}, "started": timezone.now(), "stopped": timezone.now()}
    return {
        "config_pk": LlmConfig.objects.get_or_create()[0].pk,
        "schedule_pk": Schedule.objects.create(name=CANARY, func="math.floor").pk,
        "success_pk": Task.objects.create(id="a" * 32, name=CANARY, success=True, **task).pk,
        "failure_pk": Task.objects.create(id="b" * 32, name=CANARY, success=False, **task).pk,
        "queued_pk": 0,
        "scope_type_pk": ContentType.objects.get_for_model(Scope).pk,
    }


class Seal:
    """Tells which tables have changed: in the rows that `where` picks from each, given the table's columns."""

    def __init__(self, where):
        quote, parts = connection.ops.quote_name, []
        for model in apps.get_models():
            columns = [each.column for each in model._meta.concrete_fields if each.column != "last_used_at"]
            if not model._meta.proxy and (condition := where(model._meta.db_table, columns)):
                row, table = f"ROW({', '.join(map(quote, columns))})", model._meta.db_table
                parts.append(f"SELECT '{table}'::text, sum(hashtext({row}::text)) FROM {table} WHERE {condition}")
        # As a function it is planned once.
        self._name = f"pg_temp.seal_{id(self)}"
        with connection.cursor() as cursor:
            body = f"BEGIN RETURN QUERY {' UNION ALL '.join(parts)}; END"
            cursor.execute(
                f"CREATE FUNCTION {self._name}() RETURNS TABLE (t text, n int8) AS $${body}$$ LANGUAGE plpgsql"
            )
        self._sums = self._read()

    def _read(self):
        return {tuple(row) for row in fetch(f"SELECT * FROM {self._name}()")}

    def broken(self):
        return sorted(table for table, _ in self._read() - self._sums)


def whole_team(team):
    people = f"(SELECT id FROM accounts_principal WHERE team_id = {team.pk})"

    def where(table, columns):
        if table in ("accounts_llmconfig", "auth_user", "django_q_schedule"):
            return "username <> 'rex'" if table == "auth_user" else "true"
        if table == "accounts_team":
            return f"id = {team.pk}"
        if "team_id" in columns:
            return f"team_id = {team.pk}"
        return "principal_id" in columns and f"principal_id IN {people}"

    return Seal(where)


def victims_records(team):
    """All but what a teammate may change: their own scopes, `shared`, and their own keys, jobs and audit rows."""
    theirs = Scope.objects.filter(team=team, name__regex="^(vault|member:olga|agent:bud)")
    scopes = f"({', '.join(str(scope.pk) for scope in theirs)})"
    memories = f"(SELECT id FROM memories_memory WHERE scope_id IN {scopes})"
    olga = team.principals.get(name="olga").pk
    special = {
        "accounts_scope": f"id IN {scopes} OR parent_id IN {scopes}",
        "accounts_key": f"principal_id IN ({olga}, {team.principals.get(name='bud').pk})",
        "accounts_team": f"id = {team.pk}",
        **dict.fromkeys(["sso_joinrule", "sso_requirement"], f"team_id = {team.pk}"),
        **dict.fromkeys(["webhooks_webhook", "webhooks_delivery"], f"team_id = {team.pk}"),
        "memories_link": f"source_id IN {memories}",
        **dict.fromkeys(["accounts_principal", "accounts_invitation", "memories_sourceweight"], f"team_id = {team.pk}"),
        **dict.fromkeys(["accounts_llmconfig", "auth_user", "django_q_schedule"], "true"),
    }

    def where(table, columns):
        if table in special:
            return special[table]
        return (
            f"scope_id IN {scopes}" if "scope_id" in columns else "memory_id" in columns and f"memory_id IN {memories}"
        )

    return Seal(where)
