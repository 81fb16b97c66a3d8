"""Every page and action of the admin."""

from tests.isolation.probes import maker, only_for

admin = maker("admin", "/admin")
OWNER, SERVER, NOBODY = "owner", "server admin", "nobody"
NAMED = {"team": "<team_pk>", "name": "fresh"}
NEXT_RUN = {"next_run_0": "2999-01-01", "next_run_1": "00:00"}
RULE = {"provider": "<provider_pk>", "kind": "group", "value": "fresh", "role": "admin"}
PROVIDER = {"name": "fresh", "client_id": "fresh", "secret": "fresh", "scopes": "openid", "groups_claim": "groups"}

# For each table: the victim's row, who may see it, and who may delete it.
TABLES = {
    "accounts/team": ("<team_pk>", OWNER, NOBODY),
    "accounts/member": ("<member_pk>", OWNER, NOBODY),
    "accounts/agent": ("<agent_pk>", OWNER, NOBODY),
    "accounts/principal": ("<agent_pk>", OWNER, NOBODY),
    "accounts/scope": ("<scope_pk>", OWNER, NOBODY),
    "accounts/grant": ("<grant_pk>", OWNER, OWNER),
    "accounts/key": ("<key_pk>", OWNER, NOBODY),
    "accounts/auditevent": ("<audit_pk>", OWNER, NOBODY),
    "accounts/job": ("<job>", OWNER, NOBODY),
    "accounts/llmusage": ("<usage_pk>", OWNER, NOBODY),
    "memories/sourceweight": ("<weight_pk>", OWNER, OWNER),
    "sleep/sleeprun": ("<sleep_pk>", OWNER, NOBODY),
    "accounts/llmconfig": ("<config_pk>", SERVER, NOBODY),
    "sso/provider": ("<provider_pk>", SERVER, SERVER),
    "sso/joinrule": ("<rule_pk>", OWNER, OWNER),
    "sso/requirement": ("<requirement_pk>", OWNER, NOBODY),
    "auth/user": ("<user_pk>", SERVER, NOBODY),
    "django_q/schedule": ("<schedule_pk>", SERVER, SERVER),
    "django_q/success": ("<success_pk>", SERVER, SERVER),
    "django_q/failure": ("<failure_pk>", SERVER, SERVER),
    "django_q/ormq": ("<queued_pk>", SERVER, SERVER),
}
ADDING = {
    "accounts/team": (SERVER, {"name": "fresh", "time_zone": "UTC"}),
    "accounts/member": (OWNER, {"team": "<team_pk>", "username": "fresh", "role": "admin"}),
    "accounts/agent": (OWNER, NAMED),
    "accounts/scope": (OWNER, NAMED),
    "accounts/grant": (OWNER, {"principal": "<my_member_pk>", "scope": "<scope_pk>", "level": 3}),
    "accounts/key": (OWNER, {"principal": "<agent_pk>"}),
    "memories/sourceweight": (OWNER, {**NAMED, "weight": 0.5}),
    "sso/provider": (SERVER, {**PROVIDER, "slug": "fresh", "issuer": "https://fresh.invalid"}),
    "sso/joinrule": (OWNER, {**RULE, "team": "<team_pk>"}),
    "auth/user": (SERVER, {"username": "fresh", "usable_password": "false"}),
    "django_q/schedule": (SERVER, {"func": "math.floor", "schedule_type": "O", "repeats": 0, **NEXT_RUN}),
}
CHANGING = {
    "accounts/team": {"time_zone": "Europe/Vienna"},
    "accounts/member": {"role": "admin", "is_active": "on", "description": "Changed"},
    "accounts/agent": {"description": "Changed"},
    "accounts/scope": {"retention_days": 1, "erase_due": "1,None"},
    "accounts/grant": {"level": 2},
    "accounts/key": {"label": "Changed"},
    "memories/sourceweight": {"weight": 0.5},
    "accounts/llmconfig": {"daily_tokens": 5},
    "sso/provider": {**PROVIDER, "issuer": "https://login.invalid"},
    "sso/joinrule": RULE,
    "sso/requirement": {},
    "auth/user": {"is_superuser": "on", "is_active": "on"},
    "django_q/schedule": ADDING["django_q/schedule"][1],
}
ACTIONS = {
    ("accounts/team", "switch_off"): SERVER,
    ("accounts/key", "revoke"): OWNER,
    ("django_q/success", "resubmit_task"): SERVER,
    ("django_q/failure", "resubmit_task"): SERVER,
    **{(table, "delete_selected"): deleter for table, (*_, deleter) in TABLES.items() if deleter != NOBODY},
}


def _of_table(table, row, reader, deleter):
    adder, new = ADDING.get(table, (NOBODY, {}))
    # This one only redirects, whatever the id.
    yield from admin(f"GET /{table}/{row}/")
    yield from only_for(reader, admin(f"GET /{table}/ /{table}/{row}/change/ /{table}/{row}/history/"))
    yield from only_for(adder, admin(f"POST /{table}/add/", **new))
    yield from only_for(deleter, admin(f"POST /{table}/{row}/delete/", post="yes"))
    if table in CHANGING:
        yield from only_for(reader, admin(f"POST /{table}/{row}/change/", **CHANGING[table]))


def _action(table, action):
    return admin(f"POST /{table}/", action=action, _selected_action=[TABLES[table][0]], post="yes")


def _picker(model, field):
    return admin("GET /autocomplete/", app_label="accounts", model_name=model, field_name=field)


ADMIN = [
    *(probe for table, about in TABLES.items() for probe in _of_table(table, *about)),
    *(probe for (table, action), allowed in ACTIONS.items() for probe in only_for(allowed, _action(table, action))),
    *admin("GET / /accounts/ /access/ /access/?team=<team_pk> /login/ /password_change/ /password_change/done/"),
    *admin("GET /jsi18n/ /accounts/scope/?team__id__exact=<team_pk> /accounts/auditevent/?q=<word>"),
    *admin("GET /accounts/grant/add/?scope=<scope_pk>&principal=<agent_pk> /accounts/agent/add/"),
    *admin("POST /accounts/key/<key_pk>/revoke/ /accounts/member/<member_pk>/sign-in-link/ /logout/"),
    *admin("GET /accounts/member/<teammate_pk>/delete/"),
    *admin("POST /accounts/member/<teammate_pk>/delete/", post="yes"),
    *only_for(SERVER, admin("GET /auth/user/<teammate_user_pk>/delete/")),
    *only_for(SERVER, admin("POST /auth/user/<teammate_user_pk>/delete/", post="yes")),
    *_picker("agent", "team"),
    *_picker("grant", "scope"),
    *_picker("key", "principal"),
    *only_for(SERVER, _picker("member", "user") + admin("GET /auth/user/<user_pk>/password/")),
    *only_for(NOBODY, admin("GET /r/<scope_type_pk>/<scope_pk>/ /guess/ /accounts/member/?user__password__gt=a")),
]
