"""The list of decisions, and one decision with its chain."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db.models import Count, F, Q
from django.http import HttpResponse

from core import limits
from core.errors import NotFound
from dashboard.page_request import PageRequest
from dashboard.views import page
from memories import chain
from memories.decisions import Decision, decision_of, matching
from memories.filters import NEWEST_FIRST
from memories.lookup import find_memory
from memories.models import LIVE_STATES, Link, Memory
from web.fields import Choice, Input, Text, Whole

# A decision takes several times the room of a plain row.
DECISIONS_PER_PAGE = 20
# The tree is drawn by a template that includes itself, and so cannot go as deep as the API.
DEEPEST = 30

# What a memory is to the one that it was reached from.
RELATIONS: dict[tuple[str | None, str | None], str] = {
    (Link.Kind.CITES, chain.OUTGOING): "builds on",
    (Link.Kind.CITES, chain.INCOMING): "cited by",
    (Link.Kind.SUPERSEDES, chain.OUTGOING): "replaces",
    (Link.Kind.SUPERSEDES, chain.INCOMING): "replaced by",
    (Link.Kind.MERGED_FROM, chain.OUTGOING): "merged from",
    (Link.Kind.MERGED_FROM, chain.INCOMING): "merged into",
}


class DecisionListFilters(Input):
    q = Text(limits.QUERY_CHARS, default="", allow_blank=True)
    show = Choice(["live", "superseded"], default="live")


class DecisionChainQuery(Input):
    depth = Whole(1, DEEPEST, default=chain.DEFAULT_DEPTH)


@dataclass(frozen=True)
class Node:
    memory: Memory
    decision: Decision | None
    relation: str
    children: list["Node"] = field(default_factory=list)

    @property
    def route(self) -> str:
        return "decision" if self.memory.type == Memory.Type.DECISION else "memory"


def decision_at(visit: PageRequest, uid: str) -> Memory:
    memory = find_memory(visit.actor, uid)
    if memory.type != Memory.Type.DECISION:
        raise NotFound("This memory is not a decision. Look for it under Memories.")
    return memory


@page
def decision_list(visit: PageRequest) -> HttpResponse:
    asked = visit.query(DecisionListFilters)
    states = LIVE_STATES if asked["show"] == "live" else [Memory.State.SUPERSEDED]
    memories = Memory.objects.read_by(visit.actor, visit.scopes).filter(type=Memory.Type.DECISION, state__in=states)
    listing = visit.page(matching(memories.for_display(), asked["q"]), NEWEST_FIRST, DECISIONS_PER_PAGE)
    links = _link_counts(visit, listing.rows)
    rows = [(memory, decision_of(memory), links[memory.pk]) for memory in listing.rows]
    return visit.render("decisions/list.html", asked=asked, listing=listing, rows=rows)


@page
def decision_page(visit: PageRequest, uid: str) -> HttpResponse:
    memory, depth = decision_at(visit, uid), visit.query(DecisionChainQuery)["depth"]
    walked = chain.walk(visit.actor, memory, depth)
    nodes: dict[int, Node] = {}
    # Its other versions come first, or a long branch of sources would bury them.
    for step in sorted(walked.steps, key=lambda step: (step.depth, step.kind == Link.Kind.CITES)):
        node = Node(step.memory, decision_of(step.memory), RELATIONS.get((step.kind, step.direction), ""))
        nodes[step.memory.pk] = node
        if step.via:
            nodes[step.via.pk].children.append(node)
    root = nodes[memory.pk]
    return visit.render(
        "decisions/decision.html",
        memory=memory,
        decision=root.decision,
        root=root,
        successor=next((child for child in root.children if child.relation == "replaced by"), None),
        is_cut=walked.truncated,
        deeper=DEEPEST if depth < DEEPEST and len(nodes) < limits.CHAIN_MEMORIES else None,
    )


def _link_counts(visit: PageRequest, memories: Sequence[Memory]) -> dict[int, list[tuple[str, int]]]:
    """By memory, how many links of each relation its chain begins with. Two queries."""
    counts = defaultdict(list)
    walked = visit.actor.scopes().filter(parent=None)
    for direction, near, far in ((chain.OUTGOING, "source", "target"), (chain.INCOMING, "target", "source")):
        in_reach = Q(**{f"{far}__scope__in": walked}) | Q(**{f"{far}__scope": F(f"{near}__scope")})
        links = Link.objects.filter(in_reach, **{f"{near}__in": memories}).values_list(near, "kind")
        for pk, kind, count in links.annotate(Count("pk")).order_by("kind"):
            counts[pk].append((RELATIONS[kind, direction], count))
    return counts
