"""Script actions: what each verb of the script does, through the functions that the API calls."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from accounts.access import Actor
from facts.edits import set_fact
from facts.statements import Statement
from memories import decisions, lifecycle, store, versions
from memories.attention import ingestion
from memories.models import Memory
from memories.recall import RecallRequest, recall
from memories.upkeep import plans
from memories.upkeep import runs as upkeep
from memories.working_memory import slots
from procedures import edits, runs
from procedures.evolution import outcomes
from procedures.evolution.drafts import draft
from procedures.models import Procedure, Run
from procedures.step_identity import Draft

RECALLED = 3
_NUMBERS: dict[str, Callable[[str], float]] = {"priority": int, "confidence": float}


@dataclass
class ScriptState:
    """What later lines refer back to."""

    # By the `key` that the script gave them.
    memories: dict[str, Memory] = field(default_factory=dict)
    procedures: dict[str, Procedure] = field(default_factory=dict)
    # The session, speaker and tags of the conversation under way in each scope.
    talks: dict[str | None, tuple[str, str, list[str]]] = field(default_factory=dict)


@dataclass(frozen=True)
class ActionContext:
    story: ScriptState
    actor: Actor
    scope: str | None
    at: datetime

    def note(self, importance: str, tags: str, content: str, *, type: str, **options: str) -> None:
        self._keep({"type": type, "importance": int(importance), "tags": tags.split(), "content": content}, **options)

    def decide(self, tags: str, choice: str, context: str, rationale: str, *rejected: str, **options: str) -> None:
        """Each rejected alternative is written `option -> why not`."""
        alternatives = [decisions.Alternative(*each.split(" -> ")) for each in rejected]
        decision = decisions.Decision(choice, context, rationale, options.pop("tradeoffs", ""), alternatives)
        self._keep({**decisions.as_fields(decision, tags.split()), "importance": 8}, **options)

    def talk(self, session: str, speaker: str, tags: str) -> None:
        self.story.talks[self.scope] = session, speaker, tags.split()

    def turn(self, importance: str, content: str, *, role: str, **options: str) -> None:
        session, speaker, tags = self.story.talks[self.scope]
        speaker = speaker if role == Memory.Role.USER else self.actor.principal.name
        said = {"session": session, "speaker": speaker, "role": role, "source": "chat", "tags": tags}
        self._keep({"type": "interaction", "importance": int(importance), "content": content, **said}, **options)

    def forget(self, key: str) -> None:
        lifecycle.forget(self.actor, self.story.memories[key])

    def strengthen(self, key: str) -> None:
        lifecycle.strengthen(self.actor, self.story.memories[key])

    def recall(self, query: str) -> None:
        recall(
            self.actor, RecallRequest(query=query, n=RECALLED, scopes=[self.scope] if self.scope else None, now=self.at)
        )

    def ingest(self, source: str, *contents: str) -> None:
        shared = {"source": source, "scope": self.scope, "occurred_at": self.at}
        ingestion.ingest(self.actor, [{"content": content, **shared} for content in contents])

    def merge(self) -> None:
        scope = plans.scope_for(self.actor, self.scope, dry_run=False)
        upkeep.commit(self.actor, upkeep.prepare(self.actor, scope, plans.plan_merge(scope)))

    def hold(self, kind: str, content: str) -> None:
        slots.add(self.actor, [slots.SlotDraft(kind, content)], scope=self.scope)

    def fact(self, entity: str, key: str, value: str, category: str = "", *, days: str = "0", fixed: str = "") -> None:
        """It has held for `days` already."""
        since = self.at - timedelta(int(days))
        statement = Statement(entity, key, value, category=category, permanent=bool(fixed) or None, valid_from=since)
        set_fact(self.actor, statement, self.scope)

    def relate(self, subject: str, predicate: str, *objects: str, days: str = "0", lasts: str = "") -> None:
        since = self.at - timedelta(int(days))
        until = self.at + timedelta(int(lasts)) if lasts else None
        for each in objects:
            statement = Statement(subject, predicate, each, is_relation=True, valid_from=since, valid_to=until)
            set_fact(self.actor, statement, self.scope)

    def procedure(self, slug: str, title: str, *steps: str, about: str, tags: str, policy: str = "propose") -> None:
        wording: dict[str, Any] = {"title": title, "description": about, "tags": tags.split()}
        drafts = [Draft(step) for step in steps]
        self.story.procedures[slug] = edits.create(self.actor, slug, drafts, scope=self.scope, policy=policy, **wording)

    def succeed(self, slug: str) -> None:
        runs.record_run(self.actor, self._procedure(slug), Run.Outcome.SUCCESS)

    def fail(self, slug: str, step_begins: str, error: str, fix: str = "") -> None:
        """The step is named by its first words, since evolution changes its number."""
        procedure = self._procedure(slug)
        steps = procedure.versions.get(number=procedure.version).steps
        step = next(n for n, each in enumerate(steps, 1) if each.text.startswith(step_begins))
        runs.record_run(self.actor, procedure, Run.Outcome.FAILURE, step=step, error=error, fix=fix)

    def evolve(self, slug: str) -> None:
        """An agent without the manage right only proposes it."""
        procedure = self._procedure(slug)
        outcomes.evolve(self.actor, procedure, draft(procedure, in_request=False, may_use_llm=False))

    def release(self, service: str, version: str, change: str) -> None:
        self.note("4", f"deploy {service}", f"Deployed {service} {version}: {change}", type="experience", source="ci")
        self.succeed("deploy-service")

    def _procedure(self, slug: str) -> Procedure:
        return Procedure.objects.get(pk=self.story.procedures[slug].pk)

    def _keep(self, fields: dict[str, Any], *, key: str = "", refs: str = "", replaces: str = "", **more: str) -> None:
        known = self.story.memories
        fields |= {name: _NUMBERS.get(name, str)(value) for name, value in more.items()}
        fields |= {"scope": self.scope, "occurred_at": self.at, "refs": [str(known[ref].uid) for ref in refs.split()]}
        if replaces:
            memory = versions.supersede(self.actor, known[replaces], **fields)
        else:
            memory = store.remember(self.actor, **fields).memory
        if key:
            known[key] = memory


VERBS: dict[str, Callable[..., None]] = {
    **{name: method for name, method in vars(ActionContext).items() if callable(method) and not name.startswith("_")},
    **{kind: partial(ActionContext.note, type=kind) for kind in ("world", "experience", "analysis", "anomaly")},
    "howto": partial(ActionContext.note, type="procedure"),
    "says": partial(ActionContext.turn, role="user"),
    "reply": partial(ActionContext.turn, role="assistant"),
}
