"""Every page and action of the dashboard."""

from tests.isolation.probes import maker, only_for
from tests.isolation.rest_probes import CHOICE, CITY, HOOK, KNOWS, NOTE, PAIR, STEPS, THERE
from tests.oauth.assistant import authorize_address

page = maker("page")
AUTHORIZE = authorize_address("assistant")
BOTH = ["<my_other>", "<memory>"]
BUFFER = "/working/buffer /working/markdown /working/new /working/paste"

PAGES = [
    # Lists, counts and the forms that suggest names
    *page(
        """GET / /inbox/count /memories /decisions /facts /facts/relations /facts/graph /facts/entities /procedures
        /health /attention /attention/sources /attention/try /lexicon /working /sleep /sleep/preview /upkeep /data
        /data/export /data/scopes /settings /settings/members /settings/team /settings/audit /scopes /password
        /memories/new /decisions/new /facts/fact/new /procedures/new /lexicon/new /lexicon/new-block
        /settings/keys/new /settings/invitations/new"""
    ),
    *page("GET / /inbox/count /memories /facts /procedures /health /working /sleep/preview /data/scopes", **THERE),
    *page("GET /memories /scopes /settings/audit", team="<team_pk>"),
    *page("GET /memories", scope="member:olga/*"),
    *page("GET /inbox?tab=conflicts /inbox?tab=doubtful /inbox?tab=proposals /inbox?tab=duplicates"),
    *page("GET /inbox?tab=reflections /memories?state=forgotten /procedures?show=retired /scopes?find=gmbh"),
    *page("GET /memories /decisions /facts /procedures /lexicon", q="gaskets"),
    *page("GET /recall?call=recall /recall?call=search /recall?call=context", query="Ines gaskets"),
    *page("GET /recall", query="gaskets", agent="bud"),
    *page("GET /health /working/buffer", agent="bud"),
    *page("GET /facts/graph?entity=In /lexicon/hints?terms=gaskets /attention/sources/edit?name=<word>-feed"),
    *page("GET /data?job=<job> /data/retention?name=<sub> /data/erase?name=<scope>"),
    *page(f"GET {BUFFER}", place="<scope>"),
    *page("GET /upkeep", place="<scope>", operation="curate", preview=1),
    *page("GET /sharing /sharing?kind=facts /sharing?kind=procedures /sharing?kind=links"),
    *page("GET /sharing/readers", **THERE),
    *page("GET /profiles /profiles?q=Ines"),
    # One record
    *page("GET /profiles/entries/<entry>"),
    *page(
        """GET /memories/<memory> /memories/<public> /memories/<memory>/editing /memories/<memory>/superseding
        /decisions/<decision> /decisions/<decision>/revision /facts/entities/<entity> /facts/entities/<entity>/merging
        /facts/entities/<my_entity>/merging /facts/fact/new/<entity> /facts/fact/<fact> /facts/relation/<relation>
        /procedures/<procedure> /procedures/<procedure>/edit /procedures/<procedure>/policy /procedures/<procedure>/run
        /procedures/<procedure>/sharing /procedures/<procedure>/look-ahead /procedures/<procedure>/rollback?version=1
        /procedures/<procedure>/secrets
        /lexicon/links/<link> /working/slots/<slot> /upkeep/runs/<upkeep>"""
    ),
    *page("GET /memories/sharing /memories/erasing", ids=BOTH),
    *page("GET /inbox?tab=secrets /secrets/memories/<memory> /secrets/memories/<memory>/preview /secrets/facts/<fact>"),
    # Actions on one record
    *page(
        "POST /secrets/memories/<memory>/cut /secrets/memories/<memory>/dismiss /secrets/memories/<memory>/reconsider"
    ),
    *page(
        """POST /inbox/statements/<conflict>/accept /inbox/statements/<conflict>/reject /inbox/facts/<fact>/retract
        /inbox/copies/<forgotten>/restore /inbox/copies/<copy>/keep /inbox/copies/<copy>/reconsider
        /inbox/reflections/<reflection>/dismiss /facts/fact/<fact>/end /facts/relation/<relation>/retract
        /procedures/proposals/<proposal>/approve /procedures/proposals/<proposal>/reject /procedures/<procedure>/preview
        /procedures/<procedure>/retire /procedures/<retired>/restore /attention/discards/<discard>/rescue
        /lexicon/links/<link>/remove /working/slots/<slot>/promote /working/slots/<slot>/remove
        /upkeep/runs/<upkeep>/undo /settings/keys/<prefix>/revoke /settings/invitations/<invitation>/revoke"""
    ),
    *page("POST /inbox/copies/<copy>/forget /inbox/copies/<my_copy>/forget", kept="<kept>"),
    *page("POST /memories/<memory>/edit /memories/<memory>/supersede", **NOTE),
    *page("POST /memories/<memory>/mark-updated /memories/<memory>/undo-update", by="<decision>"),
    *page("POST /decisions/<decision>/revise", **CHOICE),
    *page("POST /facts/entities/<entity>/aliases/add", alias="Nes"),
    *page("POST /facts/entities/<entity>/aliases/remove", alias="<word> Nessa"),
    *page("POST /facts/entities/<entity>/merge /facts/entities/<my_entity>/merge", into="<other_entity>"),
    *page("POST /inbox/statements/<decided>/undo"),
    *page("POST /facts/fact/<fact>/edit", value="Linz"),
    *page("POST /procedures/<procedure>/save", **STEPS, step_id=["", ""]),
    *page("POST /procedures/<procedure>/set-policy", policy="manual"),
    *page("POST /procedures/<procedure>/record", outcome="success"),
    *page("POST /procedures/<procedure>/roll-back", version=1),
    *page("POST /procedures/<procedure>/evolve", draft="<draft>"),
    *page("POST /procedures/<procedure>/share", to="shared"),
    *page("POST /procedures/<my_procedure>/share", to="<sub>"),
    *page("POST /lexicon/links/<link>/pin", pinned="true"),
    *page("POST /profiles/entries/<entry>/mark", removed="true"),
    *page("POST /profiles/entries/<entry>/correct", text="I am vegan."),
    # Selections
    *page("POST /memories/strengthen /memories/weaken /memories/forget /memories/erase", ids=BOTH),
    *page("GET /memories/rating", ids=BOTH, field="importance"),
    *page("POST /memories/rate", ids=BOTH, field="importance", importance=3),
    *page("POST /memories/unforget /memories/restore", ids=["<my_forgotten>", "<forgotten>"]),
    *page("POST /memories/share", ids=BOTH, scope="shared", how="copy"),
    *page("POST /memories/share", ids=["<my_other>"], scope="<sub>", how="move"),
    *page("POST /inbox/reflections/acknowledge", ids=["<my_other_reflection>", "<reflection>"]),
    *page("POST /sharing/move", ids=["<private>"], seen=["<private>/1"], scope="shared"),
    # Actions in a scope
    *page("POST /memories/add /attention/score /attention/ingest /attention/ingest-lines", **NOTE, **THERE),
    *page("POST /memories/add", **NOTE, refs="<memory>"),
    *page("POST /decisions/record", **CHOICE, **THERE),
    *page("POST /facts/fact/add", **CITY, value="Linz", **THERE),
    *page("POST /facts/relation/add", **KNOWS, **THERE),
    *page("POST /procedures/create", slug="seals", **STEPS, step_id=["", ""], **THERE),
    *page("POST /lexicon/add /lexicon/block /lexicon/unblock", **PAIR, **THERE),
    *page("POST /working/add", content="Ring them", **THERE),
    *page("POST /working/load", markdown="- Ring them", **THERE),
    *page("POST /working/clear /sleep/start /sleep/read-again /data/export/download", **THERE),
    *page("POST /working/clear", agent="bud"),
    *page("POST /data/export/download"),
    *page("POST /upkeep/apply", operation="curate", fingerprint="<fingerprint>", **THERE),
    *page("POST /data/import", file="content\nThe seals are late.\n", **THERE),
    *page("POST /data/retention/set", days=1, confirmed="true", **THERE),
    *page("POST /data/erase/start", typed="<scope>", **THERE),
    # Erasing
    *page("GET /data/erase-subject /facts/entities/<entity>/erasing /procedures/<procedure>/erasing"),
    *page("POST /facts/entities/<entity>/erase /procedures/<procedure>/erase"),
    *page("POST /data/erase-subject/preview", name="Ines", known_aliases="true"),
    *page("POST /data/erase-subject/start", name="Ines", typed="Ines"),
    # The team
    *page("POST /first-key", agent="bud"),
    *page("POST /attention/sources/set", source="pager", weight=0.9),
    *page("POST /settings/keys", label="Mine", pins="<sub>"),
    *page("POST /settings/invitations /settings/invitations?team=<team_pk>", role="admin", days=1),
    *page("GET /settings/members/<teammate_pk>/deleting"),
    *page("POST /settings/members/<teammate_pk>/delete", typed="tom"),
    *page("POST /settings/team/extraction?team=<team_pk>", llm_extraction="false"),
    *page("POST /settings/team/instructions?team=<team_pk>", llm_instructions="Keep order numbers."),
    *page("POST /settings/team/test?team=<team_pk>"),
    *page("GET /settings/webhooks /settings/webhooks/new /settings/webhooks/<webhook>"),
    *page("POST /settings/webhooks/create /settings/webhooks/create?team=<team_pk>", **HOOK),
    *page("POST /settings/webhooks/<webhook>/switch", active="false"),
    *page(
        """POST /settings/webhooks/<webhook>/test /settings/webhooks/<webhook>/rotate
        /settings/webhooks/<webhook>/delete /settings/webhooks/deliveries/<delivery>/resend"""
    ),
    *only_for("server admin", page("POST /teams/<team_pk>/join")),
    # OAuth
    *page(f"GET {AUTHORIZE} {AUTHORIZE}&team=<team_pk>"),
    *page(f"POST {AUTHORIZE} {AUTHORIZE}&team=<team_pk>", allow="true", pins=["<scope>"]),
    *page(f"POST {AUTHORIZE}", allow="true", more="<sub>"),
    *page("GET /.well-known/oauth-protected-resource /.well-known/oauth-protected-resource/mcp"),
    *page("GET /.well-known/oauth-authorization-server"),
    *only_for("nobody", page("POST /oauth/register /oauth/token /oauth/revoke", client_id="assistant")),
    *only_for("nobody", page("GET /oauth/register/assistant")),
    *page("GET /second-factor /second-factor/code"),
    *page("POST /second-factor /second-factor/code", code="guess"),
    # They succeed only with a provider that answers, as in tests/sso/.
    *only_for("nobody", page("POST /sso/staff/start /sso/staff/unlink") + page("GET /sso/staff/callback?state=guess")),
    # Open to all
    *page("GET /sign-in /sign-in/ /favicon.ico /healthz /api/docs"),
    *page("POST /sign-out"),
    *only_for("nobody", page("GET /sign-in/guess /invitation/guess /api/guess")),
]
