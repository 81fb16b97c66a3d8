"""The audit log, for admins, with its events as a person would say them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import F, Q, Value
from django.http import HttpResponse

from accounts.models import AuditEvent
from accounts.models.teams import DELETED
from dashboard.page_request import PageRequest
from dashboard.views import page
from facts.models import Assertion, Entity, Fact
from language.masking import masked
from memories.models import Memory
from procedures.models import Procedure
from web.fields import Choice, Input, Moment, Text

# What follows the name of whoever did it. A name in braces is one of the event's details.
SENTENCES = {
    "team.create": "created the team",
    "team.change": "changed the team's settings",
    "team.switch_off": "switched off all agents and members",
    "demo.fill": "filled the team with demo data",
    "llm.change": "changed the server's LLM: {changed}",
    "agent.create": "added the agent {name}",
    "agent.change": "changed the agent {name}",
    "member.create": "added {name} as {role}",
    "member.change": "changed the member {name}",
    "member.delete": "deleted the member {name}, now shown as {shown_as}",
    "member.sign_in_link": "made a sign-in link for {name}",
    "user.change": "changed the account {name}: {changed}",
    "user.link": "linked their account to {provider}",
    "user.unlink": "unlinked their account from {provider}",
    "user.add_second_factor": "set up a second factor",
    "user.remove_second_factor": "removed their second factor",
    "user.use_recovery_code": "used a recovery code",
    "user.renew_recovery_codes": "made new recovery codes",
    "provider.create": "added the sign-on provider {name}",
    "provider.change": "changed the sign-on provider {name}: {changed}",
    "provider.delete": "deleted the sign-on provider {name}",
    "joinrule.create": "let the {kind} {value} of {provider} join as {role}",
    "joinrule.change": "changed a rule, so that the {kind} {value} of {provider} joins as {role}",
    "joinrule.delete": "deleted the rule for the {kind} {value} of {provider}",
    "requirement.change": "changed what the team requires for signing in",
    "invitation.create": "made an invitation for a new {role}",
    "invitation.revoke": "revoked an invitation for a new {role}",
    "invitation.accept": "accepted an invitation as {role}",
    "key.issue": "made the key {key} for {owner}",
    "key.change": "changed the key {key} of {owner}",
    "key.revoke": "revoked the key {key} of {owner}",
    "webhook.create": "made a webhook to {host} for {owner}",
    "webhook.delete": "deleted a webhook to {host}",
    "webhook.rotate": "rotated the secret of a webhook to {host}",
    "webhook.switch_on": "switched on a webhook to {host}",
    "webhook.switch_off": "switched off a webhook to {host}",
    "webhook.give_up": "switched off a webhook, as its receiver is {reason}",
    "webhook.test": "sent a test to a webhook at {host}",
    "webhook.resend": "sent a delivery to {host} again",
    "grant.create": "let {to} {level} {scope}",
    "grant.change": "changed a grant, so that {to} may {level} {scope}",
    "grant.delete": "withdrew the right of {to} to {level} {scope}",
    "scope.create": "created the scope {name}",
    "scope.change": "changed the scope {name}",
    "scope.retention": "set the retention of {scope} to {period}",
    "scope.erase": "erased {scope_id}",
    "scope.expire": "erased {memories} past the retention of {scope_id}",
    "import": "imported {records}, and skipped {skipped}",
    "import.restore": "restored {records} from an export",
    "import.move": "moved {records} to their scopes in an export",
    "export": "exported {some_scopes} as {format}",
    "memory.store": "stored {memories}",
    "memory.edit": "edited a memory's {fields}",
    "memory.supersede": "superseded a memory",
    "memory.forget": "forgot a memory",
    "memory.restore": "restored a memory that was {was}",
    "memory.move": "moved a memory from {from_scope} to {to_scope}",
    "memory.mark_updated": "marked a memory as changed by a later one",
    "memory.undo_update": "marked a memory as still true",
    "memory.erase": "erased {memories} for good",
    "subject.erase": "erased a person or other subject",
    "entity.erase": "erased an entity in {scope_id}",
    "procedure.erase": "erased a procedure in {scope_id}",
    "memory.cut_secrets": "cut a memory's secrets out for good",
    "memory.dismiss_secrets": "dismissed a memory's secrets from the inbox",
    "memory.reconsider_secrets": "put a memory's secrets back in the inbox",
    "discard.rescue": "rescued a discarded memory",
    "sourceweight.change": "changed the weight of the source {name}",
    "working.add": "added {items} to working memory in {scope}",
    "working.remove": "removed an item from working memory",
    "working.clear": "cleared {items} from working memory in {scope}",
    "working.promote": "promoted an item of working memory",
    "lexicon.add": "added a lexicon link in {scope}",
    "lexicon.remove": "removed a lexicon link in {scope}",
    "lexicon.pin": "pinned a lexicon link in {scope}",
    "lexicon.unblock": "unblocked a lexicon pair in {scope}",
    "lexicon.unpin": "unpinned a lexicon link in {scope}",
    "profile.pin": "pinned an entry of a profile",
    "profile.unpin": "unpinned an entry of a profile",
    "profile.correct": "corrected an entry of a profile",
    "profile.remove": "removed an entry of a profile",
    "profile.restore": "brought an entry of a profile back",
    "reflection.acknowledge": "acknowledged {some_reflections}",
    "reflection.dismiss": "dismissed {some_reflections}",
    "maintenance.merge": "merged duplicates in {scope}",
    "maintenance.curate": "curated {scope}",
    "maintenance.prune": "pruned {scope}",
    "maintenance.undo": "undid upkeep in {scope}",
    "fact.set": "set a fact",
    "fact.end": "ended a fact",
    "fact.retract": "retracted a fact",
    "fact.accept": "accepted a doubtful fact",
    "fact.reject": "rejected a doubtful fact",
    "fact.undo": "undid a decision on a fact",
    "relation.set": "set a relation",
    "relation.end": "ended a relation",
    "relation.retract": "retracted a relation",
    "entity.alias": "gave an entity another name",
    "entity.unalias": "removed a name of an entity",
    "entity.merge": "merged two entities",
    "procedure.create": "created a procedure",
    "procedure.edit": "edited a procedure, making version {version}",
    "procedure.run": "recorded a run of version {version}: {outcome}",
    "procedure.policy": "set a procedure's policy to {policy}",
    "procedure.examine": "examined a procedure's failures",
    "procedure.evolve": "evolved a procedure to version {version}",
    "procedure.rollback": "rolled a procedure back to version {restores}",
    "procedure.retire": "retired a procedure",
    "procedure.restore": "restored a procedure",
    "procedure.copy": "copied a procedure from {from_scope} to {to_scope}",
    "procedure.move": "moved a procedure from {from_scope} to {to_scope}",
}
SCOPE_IDS = ("scope_id", "from_scope", "to_scope")

SUBJECTS = {
    "access": (
        "team",
        "agent",
        "member",
        "user",
        "invitation",
        "key",
        "grant",
        "llm",
        "provider",
        "joinrule",
        "requirement",
    ),
    "webhooks": ("webhook",),
    "scopes": ("scope",),
    "imports_and_exports": ("import", "export"),
    "memories": ("memory", "subject", "discard", "profile", "working", "sourceweight"),
    "facts": ("fact", "relation", "entity"),
    "procedures": ("procedure",),
    "upkeep": ("maintenance", "lexicon", "reflection"),
}
TITLE_CHARS = 120
SUGGESTED_NAMES = 200
# The details that name a record, the most telling first, with its model, its page, and the page's id and title.
_RECORDS: list[tuple[tuple[str, ...], Any, str, str, str]] = [
    (("memory", "first"), Memory, "memory", "uid", "content"),
    (("procedure",), Procedure, "procedure", "uid", "slug"),
    (("into", "entity"), Entity, "entity", "uid", "name"),
    (("fact",), Fact, "entity", "slot__entity__uid", "slot__entity__name"),
    (("assertion",), Assertion, "entity", "slot__entity__uid", "slot__entity__name"),
]


def sentence(event: AuditEvent, scope_names: Mapping[int, str]) -> str:
    details = event.details
    subject, _, verb = event.action.replace("_", " ").partition(".")
    layout = SENTENCES.get(event.action, f"did this: {verb} {subject}")
    count = details.get("count", details.get("imported", 0))
    values = {
        "name": details.get("scope", ""),
        **{name: _plain(value) for name, value in details.items()},
        **{name: scope_names.get(details.get(name), "a scope that is now erased") for name in SCOPE_IDS},
        "memories": _counted(count, "memory", "memories"),
        "records": _counted(count, "record", "records"),
        "items": _counted(count, "item", "items"),
        "some_reflections": _counted(count, "reflection", "reflections"),
        "some_scopes": _counted(details.get("scopes", 0), "scope", "scopes"),
        "period": _counted(details["days"], "day", "days") if details.get("days") else "no period",
    }
    said = layout.format_map(defaultdict(lambda: "…", values))
    if verb != "change":
        return said
    changes = {name: value for name, value in details.items() if f"{{{name}}}" not in layout and name != "name"}
    listed = ", ".join(f"{name.replace('_', ' ')}: {_plain(value)}" for name, value in changes.items())
    return f"{said} ({listed})" if listed else said


def _counted(count: Any, one: str, many: str) -> str:
    return f"1 {one}" if count == 1 else f"{count:,} {many}" if isinstance(count, int) else many


def _plain(value: Any) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case None | "":
            return "none"
        case list():
            return ", ".join(str(item).replace("_", " ") for item in value)
    return str(value)


class AuditFilters(Input):
    who = Text(200, required=False, allow_blank=True)
    about = Choice(list(SUBJECTS), required=False)
    since = Moment(required=False)
    until = Moment(end_of_day=True, required=False)


@page
def audit(visit: PageRequest) -> HttpResponse:
    visit.actor.require_admin()
    asked = visit.query(AuditFilters)
    events = AuditEvent.objects.filter(team=visit.team)
    if who := asked.get("who", "").strip():
        events = events.filter(Q(who__icontains=who) | Q(key_prefix=who))
    if about := asked.get("about"):
        events = events.filter(Q(*(("action__startswith", each) for each in SUBJECTS[about]), _connector=Q.OR))
    for name, lookup in (("since", "at__gte"), ("until", "at__lte")):
        if name in asked:
            events = events.filter(**{lookup: asked[name]})
    listing = visit.page(events, ["-id"])
    scope_ids = {event.details.get(name) for event in listing.rows for name in SCOPE_IDS} - {None}
    scope_names = dict(visit.actor.scopes().filter(pk__in=scope_ids).values_list("pk", "name"))
    links = _links(visit, listing.rows)
    return visit.render(
        "settings/audit.html",
        listing=listing,
        rows=[(event, sentence(event, scope_names), links.get(event.pk)) for event in listing.rows],
        subjects=SUBJECTS,
        principals=visit.team.principals.exclude(DELETED)[:SUGGESTED_NAMES],
    )


def _links(visit: PageRequest, events: Sequence[AuditEvent]) -> dict[int, tuple[str, str]]:
    """By event, the address and title of its record. The log holds no content, so an erased record has neither."""
    links = {e.pk: (visit.url("data", job=e.details["job"]), "Its report") for e in events if e.action == "import"}
    for names, model, route, page_id, title in _RECORDS:
        wanted = {event.pk: event.details[name] for event in events for name in names[::-1] if name in event.details}
        records = model.objects.visible_to(visit.actor).filter(uid__in=wanted.values())
        named_by = F("title") if model is Memory else Value("")
        found = {
            str(uid): (visit.url(route, target), masked(text, name)[:TITLE_CHARS])
            for uid, target, text, name in records.values_list("uid", page_id, title, named_by)
        }
        links = {pk: found[uid] for pk, uid in wanted.items() if uid in found} | links
    return links
