"""Verb frames for systems, teams and firms. The first frame that finds a value wins."""

from facts.extraction.local import kinds
from facts.extraction.local import values as v
from facts.extraction.local.frames import Frame, link

_PLACED = "hosted|deployed|installed|served|exposed|available|reachable|located|up|live|published"
_RUNS = f"(run~|listen~|serve~|live~|is ({_PLACED}))"
_BEEN = "(is|was|has been|get^)"
_PORT = Frame("(on|at) port", "port", v.number)
_REGION = Frame("in", "region", v.either(v.region, v.proper))
_HOST = Frame("on", "host", kinds.machine)
_PRODUCT_VERSION = v.either(v.version, v.shaped(r"[a-z][\w.]* v?\d[\w.]*"))
_FROM = r"(from (\S+ ){1,3})?"
_PARTY = v.either(v.name, v.thing)
_TRANSITIVE = """own maintain manage lead supply provide support monitor call replace require include contain power host
    handle operate produce manufacture sell ship sponsor fund consume expose trigger feed mentor oversee administer
    distribute import extend wrap index process serve query proxy block approve audit insure review publish"""
_PAST = {"found": "founded", "acquire": "acquired", "create": "created", "write": "wrote", "build": "built"}


def _third(verb: str) -> str:
    return verb[:-1] + "ies" if verb.endswith("y") else verb + ("es" if verb.endswith(("s", "x", "sh")) else "s")


# These hold for people as well.
SHARED = (
    link("use~", "uses", v.thing),
    link("(deploy~|build~|test~|monitor~) (with|using|via)", "uses", v.product),
    link(
        "(migrate^ (from \\S+ )?to|upgrade^ to|adopt^|choose^|pick^|standardize^ on|decide^ (on|to use)|go^ with)",
        "uses",
        v.product,
    ),
    link("stop^ using|drop^|(move^|switch^|migrate^) (off|away from)", "uses", v.name, ends=True),
    link("is (responsible for|in charge of)|look~ after|take^ over", "responsible_for", v.thing),
    link("is (the )?on[- ]call for", "on_call_for", v.thing),
    link("head~( up)?", "leads", v.headed_by(frozenset({"team", "department", "project", "group"}))),
    *(link(f"{verb}~", _third(verb), v.thing) for verb in _TRANSITIVE.split()[:5]),
    *(link(f"{verb}~", _third(verb), v.proper) for verb in ("mentor", "oversee", "administer", "handle", "run")),
    *(link(f"{verb}^", past, v.proper) for verb, past in _PAST.items()),
)

FRAMES = (
    Frame(f"({_RUNS}|is) (on|at) (tcp )?port|(use~|expose~|bind~ to|move^ to|is bound to) port", "port", v.number,
          tails=(_HOST, _REGION)),
    Frame(f"({_RUNS}|is) (on|at)", "port", v.shaped(r":?\d{4,5}"), before="[.,!]|and|now|$"),
    Frame("run~ on", "runs_on", kinds.software, many=True, tails=(_PORT, _REGION, _HOST)),
    Frame("run~ on", "host", v.shaped(r"\d+(\.\d+){3}"), tails=(_PORT,)),
    Frame(f"({_RUNS}|is|can be found|move^|is documented) (at|on|to|under)", "url", v.address, tails=(_PORT,)),
    Frame(f"({_RUNS}|is|move^|migrate^|{_BEEN} (moved|migrated|deployed)) {_FROM}(in|to|on|out of)( region)?", "region",
          v.region, tails=(_PORT, _HOST)),
    Frame("(run~|is|use~)( on| at)? version|is (pinned|locked) (to|at)( version)?", "version", v.version),
    Frame("is (on|at)|run~( on)?", "version", v.shaped(r"v\d[\w.]*|\d+\.\d[\w.]*")),
    Frame(f"({_BEEN} )?(upgrade^|update^|bump^|downgrade^|roll^ back) {_FROM}to( version)?", "version",
          _PRODUCT_VERSION),
    Frame("(run~|happen~|leave~|start~|meet~|rotate~|ship~|is (scheduled|held|run|rotated|taken|sent))( at| on| for)?"
          "|take~ place( at| on)?|is( at| on)?", "schedule", v.schedule),
    Frame(f"({_BEEN} )?(move^|reschedule^|push^|postpone^) {_FROM}to", "schedule", v.slot_in_week),
    Frame("is (in|on)|take~ place (in|on)", "date", v.calendar_date, before="[.,!]|(and|now|at|in) |$"),
    Frame("is (in|on)", "location", v.either(v.street, v.proper), before="[.,!]|and|now|$"),
    Frame("is on the", "floor", v.shaped(r"\S+ floor")),
    Frame("is at|is located at", "address", v.street),
    Frame("(open~) (at|on)", "opens", v.schedule),
    Frame("(close~) (at|on)", "closes", v.schedule),
    Frame("is scheduled for|(launch~|start~|is) on|launch^ (on|in)", "date", v.date),
    link("has", "has", v.measure),
    link("go~ through", "uses", v.proper),
    Frame("is licensed under", "license", v.name),
    link("is (defined|configured|tracked|documented) in", "defined_in", v.either(v.address, v.proper)),
    Frame("is backed up", "backup schedule", v.schedule),
    Frame("expire~ (on|in|at)", "expires", v.date),
    Frame("renew~ (on|in)", "renews", v.date),
    Frame("is due( on| by| in)?", "deadline", v.date),
    Frame("was (founded|established) in", "founded", v.date),
    Frame("(expire~|time~ out) after", "timeout", v.amount),
    Frame("(is (kept|retained|stored)|(keep~|retain~) \\w+) for", "retention", v.amount),
    Frame("cost~", "price", v.amount),
    Frame("is", "url", v.shaped(r"\w+://\S+")),
    Frame("is (set|limited|capped) (to|at)|default~ to", "setting", v.either(v.amount, v.name)),
    Frame("is (based|located|headquartered) in|has (its )?(headquarters|offices?) in", "location", v.place),
    Frame(f"{_RUNS} on", "host", kinds.machine, tails=(_PORT, _REGION)),
    Frame("run~ on", "runs_on", v.thing, many=True, tails=(_PORT, _REGION, _HOST)),
    link(f"{_RUNS} (on|in)|{_BEEN} deployed (to|on)|deploy~ to", "runs_on", kinds.software),
    link(f"({_BEEN} )?(move^|migrate^) {_FROM}to", "uses", kinds.software),
    Frame("is hosted (on|by|at|with)", "host", v.proper, tails=(_PORT, _REGION)),
    Frame(f"{_RUNS} on|{_BEEN} (deployed|moved|migrated) {_FROM}(to|on)|is hosted (by|at|with)|deploy~ to"
          f"|(move^|migrate^) {_FROM}to", "host", kinds.host, tails=(_PORT, _REGION)),
    link(f"{_RUNS} on|{_BEEN} deployed (to|on)|deploy~ to", "runs_on", v.thing),
    Frame(f"{_RUNS} in", "location", v.thing, tails=(_PORT,)),
    Frame(f"{_BEEN} (written|rewritten|implemented|coded|built) in", "language", v.name),
    link("(is|was) built (with|on|using|on top of)|is (powered|backed) by|is based on|switch^ (from \\S+ )?to", "uses",
         v.thing),
    link("depend~ (on|upon)|rely~ on|is dependent on|has a (hard )?dependency on|require~", "depends_on", v.thing),
    link("need~", "depends_on", v.proper),
    link(r"(store~|keep~|save~|persist~|cache~|hold~) (\S+ ){0,4}?(in|on|to)|is (stored|kept|saved|cached) (in|on|at)",
         "stores_in", v.thing),
    link(r"(write~|log~) (\S+ ){0,3}?to", "writes_to", v.thing),
    link(r"(read~|pull~|fetch~|consume~) (\S+ ){0,3}?from", "reads_from", v.thing),
    link(r"(send~|publish~|push~|forward~|export~|route~) (\S+ ){0,3}?to|go~ to", "sends_to", v.proper),
    link("is (sent|shipped|forwarded|exported|pushed|published|written|logged) to", "sends_to", v.proper),
    link("is (routed|proxied) (through|via)|is (served|fronted) by", "behind", v.name),
    Frame("run~ as", "runs as", v.thing),
    link("(talk~|connect~|point~) to|(communicate~|integrate~) with|is connected to", "connects_to", v.thing),
    link("is backed up to|back~ up to|replicate~ to", "backed_up_to", v.thing),
    link("(sit~|run~|is) behind", "behind", v.name),
    link("authenticate~ (\\w+ )?(with|via|through|against|using)", "authenticates_with", v.thing),
    link("is (deployed|managed|configured|provisioned) (with|via|using|through)", "managed_with", v.name),
    link("is (a )?part of|is a subsidiary of", "part_of", v.proper),
    link("is owned by|belong~ to", "owns", _PARTY, inverse=True),
    *(
        link(f"is {done} by", predicate, _PARTY, inverse=True)
        for done, predicate in (
            ("maintained", "maintains"), ("(managed|run)", "manages"), ("led", "leads"), ("supplied", "supplies"),
            ("monitored", "monitors"), ("used", "uses"), ("provided", "provides"), ("handled", "handles"),
            ("operated", "operates"), ("(made|manufactured)", "manufactures"), ("sponsored", "sponsors"),
        )
    ),
    *(link(f"was ({past}|{verb[:-1]}ten) by", past, v.proper, inverse=True) for verb, past in _PAST.items()),
    link(f"{_BEEN} replaced (by|with)", "replaced_by", v.name),
    link("replace^", "replaces", v.proper),
    link(f"{_BEEN} renamed( to)?", "renamed_to", v.name),
    *SHARED,
    Frame("is(?= (a|an|the|our) )", "type", v.kind, tails=(Frame("written in", "language", v.name),)),
    Frame(_BEEN, "status", v.shaped("deprecated|decommissioned|read-only|end-of-life|archived")),

)  # fmt: skip

# "The production database is Postgres 16". The subject is itself the name of a setting.
SETTING = (Frame("is", "value", v.either(v.address, v.email, v.date, v.proper, v.amount)),)

# Verbs so common in figures of speech ("music feeds the soul") that one side must be a name.
NAMED = tuple(link(f"{verb}~", _third(verb), v.thing) for verb in [*_TRANSITIVE.split()[5:], "deliver"])

TROUBLES = (
    link(f"{_BEEN} (caused|triggered) by|(is|was) (due|down) to|(was|has been) traced (back )?to|stem~ from"
         "|(happen^|occur^|occurred|fail^|crash^|break^|go^ down|was down) (because( of)?|due to)|result^ from",
         "caused_by", v.wording),
    link(f"{_BEEN} (fixed|resolved|solved|mitigated) (by|with)|go^ away after", "fixed_by", v.wording),
    link(f"{_BEEN} (fixed|resolved) in( version)?", "fixed_in", v.version),
)  # fmt: skip
