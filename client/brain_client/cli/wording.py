"""The server's advice names routes and fields. Here it is put in the command's own words."""

import re

_WORDS = {
    "Set date_order to dmy or mdy": "Add --date-order dmy or --date-order mdy",
    "set pool=true": "add --pool",
    "pool=true": "--pool",
    "move=true": "--move",
    "grants=true": "--grants",
    "retention=true": "--retention",
    "format=runbook": "--format runbook",
    "scope=./NAME": "`brain recall --scope ./NAME QUESTION`",
    "see `scopes`": "`brain scopes` lists them",
    "another `scope`": "another --scope",
    "Check the name against your scopes": "`brain scopes` lists yours",
    "POST /sleep": "`brain consolidate`",
    "POST /memories": "`brain store`",
    "POST /ingest": "`brain ingest`",
    "POST /memories/batch": "`brain import`",
    "PATCH /memories/{id}": "`brain edit`",
    "POST /facts": "`brain facts set`",
    "DELETE /facts/{id}": "`brain facts retract`",
    "GET /facts/conflicts": "`brain facts conflicts`",
    "GET /facts?history=true": "`brain facts list --history`",
    "POST /facts/review/{id}/accept or /reject": "`brain facts accept` or `brain facts reject`",
    "POST /procedures/{slug}/evolve": "`brain proc evolve`",
    "POST /procedures/{slug}/rollback": "`brain proc rollback`",
    "POST /procedures/{slug}/runs": "`brain proc success` or `brain proc fail`",
}
# The start of a longer route is not that route.
_KNOWN = re.compile(rf"(?:{'|'.join(map(re.escape, _WORDS))})(?![\w/?])")
_RESTORE = re.compile(r"('([\w-]+)' is retired\.) Restore it first\.")
_BARE_SCOPE = re.compile(r"There is no scope '([^':/*]+)' that you may see\.")


def reworded(message: str) -> str:
    """For the server's own messages only, never for stored text."""
    message = _RESTORE.sub(
        r"\1 `brain proc restore \2` brings it back.", _KNOWN.sub(lambda found: _WORDS[found[0]], message)
    )
    return _BARE_SCOPE.sub(r"\g<0> For a sub-scope of your own, write ./\1.", message)
