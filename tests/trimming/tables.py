"""Why each table cannot grow without bound. A new table belongs in one of these three."""

from dataclasses import dataclass

# What callers stored, its history, and what is derived from it and goes with it.
MEMORY = {
    *("memories_" + name for name in ("memory", "link", "posting", "chunk", "usage", "summary", "keptcopy")),
    *("memories_" + name for name in ("association", "associationsource", "lead", "clearedturns", "update")),
    *("facts_" + name for name in ("entity", "name", "slot", "assertion", "fact", "searchentry", "reviewdecision")),
    "context_profileentry",
    *("procedures_" + name for name in ("procedure", "version", "run", "proposal", "entry", "knownfailure")),
}

BOUNDED = {
    "made by an admin, or by a write of memory": {
        *("accounts_" + name for name in ("team", "principal", "scope", "grant")),
        *("auth_" + name for name in ("user", "user_groups", "user_user_permissions", "group", "group_permissions")),
        "webhooks_webhook",
        "memories_sourceweight",
        *("sso_" + name for name in ("provider", "joinrule", "requirement")),
    },
    "a few rows for each person who has been a member": {"sso_identity", "sso_admission", "mfa_authenticator"},
    "allauth's, and never written": {
        *("account_" + name for name in ("emailaddress", "emailconfirmation")),
        *("socialaccount_" + name for name in ("socialaccount", "socialapp", "socialtoken")),
    },
    "fixed by the code": {"django_migrations", "django_content_type", "auth_permission", "django_q_schedule"},
    "two hours of writes, by the database's clock: see tests/memories/search_cache": {"memories_change"},
    "a row or two": {"accounts_llmconfig", "memories_fadingrule", "memories_embeddingmodel"},
    "folded into one row for a team": {"accounts_storageentry"},
    "a row for a key, with which it goes": {"oauth_consent"},
    "for grants that are switched off": {"oauth2_provider_idtoken", "oauth2_provider_devicegrant"},
    "a row for each scope": {"memories_lexiconprogress", "memories_reflectionprogress", "memories_stageprogress"},
    "a queue, which the worker empties": {"django_q_ormq", "memories_pendingvector", "memories_unconsolidated"},
    "a row for a memory, until the LLM has read it": {"facts_unreadbyllm"},
}


@dataclass(frozen=True)
class Rule:
    days: int
    # How its row in docs/operations.md begins. None for what goes when it expires, or with another row.
    documented_as: str | None = None


TRIMMED = {
    "accounts_auditevent": Rule(365, "The audit log"),
    "django_admin_log": Rule(365, "The audit log"),
    "accounts_job": Rule(30, "Finished and failed jobs"),
    "accounts_receipt": Rule(7, "Receipts"),
    "accounts_llmusage": Rule(365, "LLM usage"),
    "accounts_key": Rule(365, "Revoked and expired keys"),
    "accounts_requestcount": Rule(1, "The count for a key's"),
    "oauth2_provider_application": Rule(7, "OAuth clients"),
    "oauth2_provider_refreshtoken": Rule(30, "OAuth refresh tokens"),
    **dict.fromkeys(("oauth2_provider_grant", "oauth2_provider_accesstoken"), Rule(0)),
    "django_q_task": Rule(7, "The worker's list"),
    "memories_discard": Rule(3, "Discards"),
    "memories_habit": Rule(30, "Habits"),
    "memories_upkeeprun": Rule(365, "Runs of upkeep"),
    "memories_reflection": Rule(365, "Reflections"),
    "memories_reflectionsource": Rule(365),
    "sleep_sleeprun": Rule(30, "Sleep reports"),
    "webhooks_delivery": Rule(30, "Deliveries of"),
    "health_snapshot": Rule(365, "Health history"),
    **dict.fromkeys(("django_session", "accounts_signinlink", "accounts_invitation"), Rule(0)),
    **dict.fromkeys(("accounts_passwordtries", "memories_slot"), Rule(0)),
    **dict.fromkeys(("transfer_" + name for name in ("upload", "uploadchunk", "stagedbatch", "sighting")), Rule(0)),
}
