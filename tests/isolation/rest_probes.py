"""Every REST route and MCP tool."""

from tests.isolation.probes import as_agent, maker, named_or_not, only_for

rest, mcp = maker("rest", "/api/v1"), maker("mcp")
THERE = {"scope": "<scope>"}
NOTE = {"content": "The seals are late.", "type": "world"}
CHOICE = {"choice": "Buy seals", "context": "A leak", "rationale": "Cheap"}
CITY = {"entity": "Ines", "key": "city"}
KNOWS = {"subject": "Ines", "predicate": "knows", "object": "Tom"}
PAIR = {"term": "gaskets", "related": "seals"}
STEPS = {"title": "Order seals", "steps": ["Ring", "Pay"]}
HOOK = {"owner": "agent:bud", "url": "https://receiver.invalid/", "events": ["job.finished"]}

REST = [
    *rest("GET /me /agents /scopes /config /attention/sources /jobs/<job>"),
    *rest("GET /scopes", prefix="member:"),
    *rest("PATCH /config", llm_extraction=True, llm_instructions="Keep order numbers."),
    *rest("POST /config/test"),
    *rest("GET /webhooks /webhooks/<webhook>/deliveries /reflections/<reflection> /facts/conflicts/<conflict>"),
    *rest("POST /webhooks", **HOOK),
    *rest("POST /webhooks/<webhook>/test /webhooks/<webhook>/rotate /webhooks/deliveries/<delivery>/resend"),
    *rest("PATCH /webhooks/<webhook>", active=False),
    *rest("DELETE /webhooks/<webhook>"),
    *only_for("server admin", rest("PATCH /config", llm_daily_tokens=5)),
    *rest("POST /attention/sources", source="pager", weight=0.9),
    # Lists, counts and statistics
    *named_or_not(
        rest(
            """GET /memories /memories/histogram /episodes /emotions /important /attention/discards /entities /facts
            /facts/conflicts /facts/review /facts/stats /relations /graph /health /health/history /lexicon /export
            /maintenance/runs /procedures /procedures/proposals /reflections /sleep/preview /sleep/runs
            /working-memory /working-memory/dump"""
        )
    ),
    *rest("GET /memories /facts /export /health /procedures /graph", scope="*"),
    *rest("GET /memories /export /scopes/retention", scope="<sub>"),
    *rest("GET /memories /scopes/retention", scope="member:olga/*"),
    *rest("GET /memories", external_id="pump-1"),
    *rest("GET /memories", state="forgotten"),
    *rest("GET /export", format="csv"),
    *rest("GET /export", format="markdown"),
    *rest("GET /health", agent="bud"),
    *as_agent("bud", rest("GET /me /memories /working-memory") + rest("POST /memories", **NOTE)),
    # Searches and suggestions
    *rest("GET /facts /entities /procedures", q="Ines gaskets"),
    *rest("GET /entities", name="Ines"),
    *rest("GET /lexicon", term="gaskets"),
    *rest("GET /lexicon", kind=["blocked", "added"]),
    *rest("GET /facts/lookup", **CITY, **THERE),
    *named_or_not(rest("GET /graph", entity="Ines")),
    # For the owner these are in two scopes, and the error names both.
    *only_for("nobody", rest("GET /facts/lookup", **CITY) + rest("GET /procedures/order")),
    *named_or_not(rest("GET /graph/path", start="Ines", end="<word>")),
    *only_for("nobody", rest("GET /procedures/ordre") + rest("GET /facts/lookup", entity="Ines", key="cty")),
    *named_or_not(rest("POST /recall", query="Who supplies gaskets?", explain=True), "scopes"),
    *named_or_not(rest("POST /search", query="Ines gaskets") + rest("POST /hints", terms=["gaskets"]), "scopes"),
    *named_or_not(rest("POST /context", query="Order gaskets for Ines", session="call"), "scopes"),
    *rest("POST /recall", query="gaskets", scopes=["*"]),
    *rest("POST /recall/batch", queries=[{"query": "pump"}, {"query": "pump", "scopes": ["<my_scope>", "<scope>"]}]),
    # Memories
    *rest("GET /memories/<memory> /memories/<short> /memories/<memory>/chain /memories/<decision>/alternatives"),
    *rest("GET /memories/<public> /memories/<public>/chain"),
    *rest("GET /memories/<my_memory>/chain", **THERE),
    *named_or_not(rest("POST /memories /ingest /attention/score", **NOTE) + rest("POST /decisions", **CHOICE)),
    *rest("POST /memories /ingest", **NOTE, refs=["<my_other>", "<memory>"]),
    *rest("POST /memories", **NOTE, scope="<sub>"),
    *rest("POST /memories", **NOTE, external_id="pump-1"),
    *named_or_not(rest("POST /memories/upsert", **NOTE, external_id="pump-1")),
    *named_or_not(rest("POST /conversations", messages=[{"role": "user", "content": "Late again."}], session="s")),
    *rest("POST /memories /attention/score", content="<word> is in Graz.", type="world"),
    *rest("POST /memories/batch /ingest/batch", memories=[NOTE, NOTE | THERE]),
    *rest("POST /memories/batch", memories=[NOTE, {**NOTE, "content": "Late again.", "refs": ["<memory>"]}]),
    *rest("POST /memories/batch", memories=[NOTE | THERE], background=True),
    *rest("POST /decisions", **CHOICE, supersedes="<decision>"),
    *rest("PATCH /memories/<memory>", title="Changed"),
    *rest("PATCH /memories/<my_other>", refs=["<kept>"]),
    *rest("DELETE /memories/<memory>"),
    *rest("POST /memories/<memory>/cut-secrets"),
    *named_or_not(rest("GET /secrets")),
    *rest("POST /memories/<memory>/erase /memories/<memory>/strengthen /memories/<memory>/weaken"),
    *rest("POST /memories/<memory>/erase /memories/<my_memory>/erase", dry_run=True, later_versions=True),
    *rest("POST /memories/<forgotten>/restore /attention/discards/<discard>/rescue"),
    *rest("POST /memories/<memory>/supersede", **NOTE),
    *rest("POST /memories/<my_other>/supersede", **NOTE, **THERE),
    *rest("POST /memories/<memory>/move", scope="shared"),
    *rest("POST /memories/<memory>/mark-updated", by="<decision>"),
    *only_for(
        "nobody", rest("POST /memories/<my_memory>/mark-updated /memories/<my_memory>/undo-update", by="<memory>")
    ),
    *rest("POST /memories/<memory>/undo-update"),
    *rest("POST /memories/<my_other>/move", scope="<sub>"),
    # Facts
    *rest("GET /facts/<fact> /relations/<relation> /entities/<entity>"),
    *named_or_not(rest("POST /facts", **CITY, value="Linz") + rest("POST /relations", **KNOWS)),
    *rest("DELETE /facts/<fact> /relations/<relation>"),
    *rest("POST /facts/<fact>/end /relations/<relation>/end"),
    *rest("POST /facts/review/<conflict>/accept /facts/review/<conflict>/reject /facts/review/<decided>/undo"),
    *rest("POST /entities/<entity>/aliases", alias="Nes"),
    *rest("DELETE /entities/<entity>/aliases", alias="<word> Nessa"),
    *rest("POST /entities/<entity>/merge", into="<my_other_entity>"),
    *rest("POST /entities/<my_entity>/merge", into="<other_entity>"),
    *rest("POST /entities/<entity>/erase"),
    *rest("POST /entities/<entity>/erase", dry_run=True),
    # Procedures
    *rest("POST /procedures/order/erase", **THERE),
    *rest("POST /procedures/order/erase", dry_run=True, scope="<my_scope>"),
    *rest("GET /procedures/order /procedures/order/history /procedures/order/runs", **THERE),
    *rest("GET /procedures/order/compare", old=1, new=2, **THERE),
    *rest("GET /procedures/proposals/<proposal>"),
    *rest("POST /procedures/proposals/<proposal>/approve /procedures/proposals/<proposal>/reject"),
    *named_or_not(rest("POST /procedures", slug="seals", **STEPS)),
    *rest("POST /procedures", slug="order", scope="shared", **STEPS),
    *rest("PATCH /procedures/order", title="Changed", **THERE),
    *rest("DELETE /procedures/order", **THERE),
    *rest("POST /procedures/order/evolve /procedures/orders/restore", **THERE),
    *rest("POST /procedures/order/rollback", version=1, **THERE),
    *rest("POST /procedures/order/runs", outcome="success", **THERE),
    *rest("POST /procedures/order/share", to="shared", **THERE),
    *rest("POST /procedures/order/share", to="<sub>", scope="<my_scope>", copy=True),
    # Profiles
    *named_or_not(rest("GET /profile") + rest("GET /profile", speaker="Ines")),
    *rest("PATCH /profile/entries/<entry> /profile/entries/<fact>", pinned=False),
    *rest("DELETE /profile/entries/<entry>"),
    *rest("POST /profile/entries/<entry>/correct /profile/entries/<fact>/correct", text="Linz"),
    # The lexicon, working memory and reflections
    *rest("GET /lexicon/<link>"),
    *rest("PATCH /lexicon/<link>", pinned=True),
    *rest("DELETE /lexicon/<link> /working-memory/<slot>"),
    *rest("POST /lexicon /lexicon/remove /lexicon/unblock", **PAIR, **THERE),
    *rest("POST /working-memory", content="Ring them", **THERE),
    *rest("POST /working-memory/load", markdown="- Ring them", replace=True, **THERE),
    *rest("POST /working-memory/clear", **THERE),
    *rest("POST /working-memory/<slot>/promote /reflections/<reflection>/acknowledge"),
    *rest("POST /reflections/<reflection>/dismiss"),
    *rest("POST /reflections/acknowledge", ids=["<my_other_reflection>", "<reflection>"]),
    # Work on a whole scope, and the jobs that it starts
    *named_or_not(rest("POST /sleep") + rest("POST /imports", file="content\n<word> is in Graz.\n")),
    *rest("POST /sleep/read-again", **THERE),
    *rest("POST /maintenance/curate /maintenance/merge /maintenance/prune /scopes/erase /sleep", dry_run=True, **THERE),
    *rest("POST /maintenance/curate /maintenance/prune /scopes/erase", dry_run=False, **THERE),
    *rest("POST /scopes/erase", sub_scopes=True, copies=True, scope="<my_scope>"),
    *rest("POST /scopes/erase", sub_scopes=True, copies=True, dry_run=False, **THERE),
    *named_or_not(rest("POST /subjects/erase", name="Ines"), "scopes"),
    *rest("POST /subjects/erase", name="Ines", dry_run=False),
    *rest("POST /subjects/erase", name="<word>"),
    *rest("POST /maintenance/runs/<upkeep>/undo"),
    *rest("POST /scopes/retention", days=1, **THERE),
    *rest("POST /scopes/retention", days=1, scope="member:olga/*"),
]

MCP = [
    *named_or_not(mcp("CALL context recall get_facts find_procedure", query="Order gaskets for Ines")),
    *named_or_not(mcp("CALL graph get_facts", entity="Ines")),
    *named_or_not(mcp("CALL get_profile", speaker="Ines")),
    *mcp("CALL find_procedure", slug="order", **THERE),
    *only_for("nobody", mcp("CALL find_procedure", slug="order")),
    *mcp("CALL get_memory forget", id="<memory>"),
    *mcp("CALL get_memory", id="<short>"),
    *mcp("CALL remember", **NOTE, **THERE),
    *mcp("CALL remember", **NOTE, refs=["<my_other>", "<memory>"]),
    *mcp("CALL supersede", id="<memory>", content="Gaskets are free."),
    *mcp("CALL set_fact", **CITY, value="Linz", **THERE),
    *mcp("CALL relate", **KNOWS, **THERE),
    *mcp("CALL end_fact", id="<fact>"),
    *mcp("CALL end_fact", id="<relation>", retract=True),
    *mcp("CALL save_procedure", slug="order", **STEPS, **THERE),
    *mcp("CALL evolve_procedure", slug="order", **THERE),
    *mcp("CALL record_run", slug="order", outcome="success", **THERE),
    *mcp("CALL recall?scope=<scope>"),
    *as_agent("bud", mcp("CALL recall")),
]
