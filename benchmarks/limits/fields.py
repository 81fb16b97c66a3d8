"""A case for each limit on a field of the REST API, and on how much one answer covers."""

from collections.abc import Callable
from functools import cache
from typing import Any

from benchmarks.harness import post
from benchmarks.limits.sender import Case, Send, Sender
from core import limits

# As far over as a body has room for.
CHARS = limits.BODY_BYTES - 10_000
ITEMS = limits.JSON_VALUES - 100


class Stores:
    """What the reads look at, each made when it is first needed."""

    def __init__(self, to: Sender) -> None:
        self.to = to
        self.notes, self.chain = cache(self._notes), cache(self._chain)
        self.graph, self.star = cache(self._graph), cache(self._star)

    def _notes(self, count: int) -> tuple[str, list[str]]:
        scope = f"./notes-{count}"
        return scope, self.to.store([self.to.note(content=f"boiler {self.to.text(40)}") for _ in range(count)], scope)

    def _chain(self, width: int, depth: int) -> str:
        ids = self.to.store([self.to.note()], "./chains")
        start = ids[0]
        for _ in range(depth):
            ids = self.to.store([self.to.note(refs=ids[:1]) for _ in range(width)], "./chains")
        return f"/memories/{start}/chain"

    def _graph(self, edges: int) -> str:
        """A ring with four edges to a node."""
        nodes = edges // 4
        return self._relate([(edge % nodes, (edge % nodes + 1 + edge // nodes) % nodes) for edge in range(edges)])

    def _star(self, edges: int) -> str:
        return self._relate([(0, 1 + edge) for edge in range(edges)])

    def _relate(self, pairs: list[tuple[int, int]]) -> str:
        scope = f"./{self.to.name()}"
        for one, other in pairs:
            post(self.to.api, "/relations", subject=f"N{one}", predicate="knows", object=f"N{other}", scope=scope)
        return scope


def cases(to: Sender) -> list[Case]:
    stores = Stores(to)

    def many(limit: int, count: int, item: Callable[[], Any]) -> list[Any]:
        return [item() for _ in range(count)] if count <= limit + 1 else [0] * count

    def note(**fields: Any) -> Send:
        return to.post("/memories", **to.note(**fields))

    def batch(count: int, each: Callable[[], dict[str, Any]] = to.note) -> Send:
        return to.post("/memories/batch", memories=many(limits.BATCH_MEMORIES, count, each))

    def refs(count: int) -> Send:
        return note(refs=[id[:8] for id in stores.notes(1_000)[1][:count]] if count <= limits.REFS else ["a"] * count)

    def read(path: str, within: bool, **body: Any) -> Send:
        return to.post(path, **{"scopes": [stores.notes(1_000)[0]] if within else None, **body})

    def recall(chars: int = 6, n: int = 10) -> Send:
        within = chars <= limits.QUERY_CHARS and n <= limits.RECALL_RESULTS
        return read("/recall", within, query=to.text(chars) if chars > 6 else "boiler", n=n)

    def queries(count: int) -> Send:
        return to.post("/recall/batch", queries=many(limits.BATCH_QUERIES, count, lambda: {"query": to.text(20)}))

    def scopes(count: int) -> Send:
        return to.post("/recall", query="boiler", scopes=many(limits.NAMED_SCOPES, count, lambda: f"./{to.name()}"))

    def page(rows: int) -> Send:
        return to.get("/memories", limit=rows, scope=stores.notes(1_000)[0] if rows <= limits.PAGE_ROWS else ".")

    def chain(depth: int) -> Send:
        return to.get(stores.chain(1, depth) if depth <= limits.CHAIN_DEPTH else "/memories/abcdef/chain", depth=depth)

    def decision(count: int) -> Send:
        others = many(limits.ALTERNATIVES, count, lambda: {"option": to.text(30), "rejected": to.text(60)})
        return to.post("/decisions", choice=to.text(30), context="Why", rationale="So", alternatives=others)

    def alias(number: int) -> Send:
        entity = to.name()
        post(to.api, "/facts", entity=entity, key="kind", value="thing")
        path = f"/entities/{to.api.get('/entities', params={'name': entity}).json()['results'][0]['id']}/aliases"
        for _ in range(number - 1):
            to.post(path, alias=to.name())()
        return to.post(path, alias=to.name())

    def graph(depth: int = 10, nodes: int = limits.GRAPH_NODES, edges: int = limits.GRAPH_EDGES) -> Send:
        scope = stores.graph(edges) if depth <= limits.GRAPH_DEPTH and nodes <= limits.GRAPH_NODES else "."
        return to.get("/graph", scope=scope, limit=nodes, **({"entity": "N0", "depth": depth} if nodes == 499 else {}))

    def procedure(**fields: Any) -> Send:
        return to.post("/procedures", **{"slug": to.name(), "title": "Deploy", "steps": ["Deploy"], **fields})

    def upkeep(operation: str, count: int) -> Send:
        return to.post(f"/maintenance/{operation}", scope=stores.notes(count)[0], older_than_days=0)

    def markdown(chars: int) -> Send:
        return to.post("/working-memory/load", markdown=("- a\n" * (chars // 4 + 1))[:chars], session=to.name())

    return [
        Case("CONTENT_CHARS", "REST", lambda n: note(content=to.text(n)), CHARS),
        Case("TITLE_CHARS", "a memory", lambda n: note(title=to.text(n)), CHARS),
        Case("NAME_CHARS", "a speaker", lambda n: note(speaker=to.text(n)), CHARS),
        Case("TAG_CHARS", "a memory", lambda n: note(tags=[to.text(n)]), CHARS),
        Case("TAGS", "a memory", lambda n: note(tags=many(limits.TAGS, n, to.name)), ITEMS),
        Case("REFS", "short ids", refs, ITEMS),
        Case("METADATA_BYTES", "a memory", lambda n: note(metadata={"a": "x" * (n - 9)}), CHARS),
        Case("BATCH_MEMORIES", "one scope", batch, ITEMS),
        Case("BATCH_MEMORIES", "new scopes", lambda n: batch(n, lambda: to.note(scope=f"./{to.name()}")), ITEMS),
        Case(
            "INLINE_EMBEDDING_CHARS",
            "a batch",
            lambda n: batch(n // 2_000, lambda: to.note(content=to.text(2_000))),
            0,
            200_000,
        ),
        Case("SLOT_CHARS", "a slot", lambda n: to.post("/working-memory", content=to.text(n)), CHARS),
        Case("SLOT_MARKDOWN_CHARS", "short items", markdown, CHARS // 2),
        Case("QUERY_CHARS", "recall", lambda n: recall(chars=n), CHARS),
        Case("RECALL_RESULTS", "recall", lambda n: recall(n=n)),
        Case("BATCH_QUERIES", "recall", queries, ITEMS),
        Case(
            "CONTEXT_TOKENS",
            "context",
            lambda n: read("/context", n <= limits.CONTEXT_TOKENS, query="boiler", max_tokens=n),
        ),
        Case("NAMED_SCOPES", "recall", scopes, ITEMS),
        Case("PAGE_ROWS", "memories", page),
        Case("CHAIN_DEPTH", "a line", chain),
        Case("CHAIN_MEMORIES", "a fan", lambda n: to.get(stores.chain(n - 1, 1)), 0),
        Case("ALTERNATIVES", "a decision", decision, ITEMS),
        Case(
            "FACT_VALUE_CHARS",
            "a fact",
            lambda n: to.post("/facts", entity=to.name(), key="a", value=to.text(n)),
            CHARS,
        ),
        Case("HINTS", "hints", lambda n: read("/hints", n <= limits.HINTS, context="boiler", n=n)),
        Case(
            "HINT_TERMS",
            "hints",
            lambda n: read("/hints", n <= limits.HINT_TERMS, terms=many(limits.HINT_TERMS, n, lambda: to.text(7))),
            ITEMS,
        ),
        Case("ENTITY_ALIASES", "one more", alias, limits.ENTITY_ALIASES + 10, 0),
        Case("GRAPH_DEPTH", "a ring", lambda n: graph(depth=n, nodes=499)),
        Case("GRAPH_NODES", "a ring", lambda n: graph(nodes=n)),
        Case("GRAPH_EDGES", "a ring", lambda n: graph(edges=n), 0),
        Case(
            "PATH_EDGES",
            "a star",
            lambda n: to.get("/graph/path", scope=stores.star(n), start="N0", end=f"N{n}"),
            0,
            1_000,
        ),
        Case("SLUG_CHARS", "a procedure", lambda n: procedure(slug=to.name().ljust(n, "a")), CHARS),
        Case("STEPS", "a procedure", lambda n: procedure(steps=many(limits.STEPS, n, lambda: to.text(40))), ITEMS),
        Case("STEP_CHARS", "a procedure", lambda n: procedure(steps=[to.text(n)]), CHARS),
        Case("PROCEDURE_TEXT_CHARS", "a description", lambda n: procedure(description=to.text(n)), CHARS),
        Case("UPKEEP_MEMORIES", "merge", lambda n: to.post("/maintenance/merge", scope=stores.notes(n)[0]), 0),
        Case("UPKEEP_MEMORIES", "curate", lambda n: to.post("/maintenance/curate", scope=stores.notes(n)[0]), 0),
        Case("UPKEEP_MEMORIES", "prune", lambda n: upkeep("prune", n), 0),
    ]
