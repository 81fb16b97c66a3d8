"""A probe is one request. `<name>` in it stands for the victim's record, and `<my_name>` for the caller's own."""

import json
import re
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Probe:
    # rest, mcp, page or admin
    surface: str
    method: str
    # For MCP, the tool.
    path: str
    fields: dict = field(default_factory=dict)
    # Who succeeds with it: the victim's `owner`, a `server admin`, or `nobody`.
    allowed: str = "owner"
    # The agent to act as.
    agent: str = ""

    def __str__(self):
        return f"{self.surface} {self.method} {self.path} {self.fields or ''} {self.agent}".strip()

    def filled(self, names):
        def fill(text):
            return re.sub(r"<(\w+)>", lambda found: str(names[found[1]]), text)

        return replace(self, path=fill(self.path), fields=json.loads(fill(json.dumps(self.fields))))


def maker(surface, prefix=""):
    """`make("GET /a /b", x=1)` gives a probe for each path."""

    def make(line, /, **fields):
        method, *paths = line.split()
        return [Probe(surface, method, prefix + path, fields) for path in paths]

    return make


def named_or_not(probes, field="scope"):
    """Each with the victim's scope named, and with none, which must not widen a read."""
    scope = ["<scope>"] if field == "scopes" else "<scope>"
    return [*probes, *(replace(probe, fields={**probe.fields, field: scope}) for probe in probes)]


def only_for(allowed, probes):
    return [replace(probe, allowed=allowed) for probe in probes]


def as_agent(name, probes):
    return [replace(probe, agent=name) for probe in probes]
