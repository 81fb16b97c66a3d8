"""What the clients do. They share two keys, a few scopes and a few names, so they keep meeting on the same rows."""

import random
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import httpx

PEOPLE = ("Malik", "Noor", "Petra", "Quentin", "Rosa", "Sven", "Tamar", "Ugo")
CITIES = ("Graz", "Lyon", "Porto", "Turin", "Ghent", "Split")
THINGS = ("boiler", "invoice", "forklift", "router", "gate", "freezer", "ledger", "pump", "roof", "printer")
EVENTS = ("failed again", "was serviced", "was replaced", "is overdue", "passed its inspection", "was moved")
PAGES = ("/", "/memories", "/facts", "/procedures", "/health", "/sleep", "/data", "/recall?query=boiler")
PROCEDURE = {"slug": "restart", "title": "Restart the pump", "steps": ["Close the valve", "Cut the power", "Start it"]}
# Another client has got there first: it has superseded, forgotten or erased the same memory.
LOST_RACES = (404, 409)


@dataclass
class Tally:
    """One client's. `faults` are answers that no client should get, with an example of each."""

    statuses: Counter[str] = field(default_factory=Counter)
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    faults: dict[str, str] = field(default_factory=dict)
    jobs: Counter[str] = field(default_factory=Counter)


class Client:
    # Recent memories of the scope `shared`, which everybody changes.
    recent: deque[str] = deque(maxlen=12)

    def __init__(self, seed: int, api: httpx.Client, browser: httpx.Client) -> None:
        self.random, self.api, self.browser = random.Random(seed), api, browser
        self.tally = Tally()
        self._job: dict[str, Any] | None = None
        self._doing = ""

    def run(self, until: float) -> None:
        while time.monotonic() < until:
            [action] = self.random.choices(list(ACTIONS), list(ACTIONS.values()))
            self._doing = action.__name__
            action(self)

    def finish_job(self, until: float) -> None:
        while self._has_open_job() and time.monotonic() < until:
            time.sleep(1)
        if self._job:
            self.tally.faults[f"a job of the kind {self._job['kind']} did not end"] = str(self._job)

    def store(self) -> None:
        if memory := self._post("/memories", **self._memory(), scope="shared"):
            self.recent.append(memory["id"])

    def batch(self) -> None:
        self._post("/memories/batch", memories=[self._memory() | {"scope": self._scope()} for _ in range(8)])

    def recall(self) -> None:
        self._post("/recall", query=self._question(), scopes=["*"])

    def context(self) -> None:
        self._post("/context", query=self._question(), session=self._session())

    def facts(self) -> None:
        person, city = self.random.choice(PEOPLE), self.random.choice(CITIES)
        self._post("/facts", entity=person, key="home", value=city, scope=self._scope())
        self._post("/relations", subject=person, predicate="visits", object=city, scope="shared")
        self._send("GET", "/graph", params={"entity": person}, tolerated=LOST_RACES)

    def correct(self) -> None:
        if not self.recent:
            return
        path = f"/memories/{self.random.choice(self.recent)}"
        text = {"content": self._text()}
        method, ending, body = self.random.choice(
            [
                *[("POST", "/supersede", text), ("PATCH", "", text), ("DELETE", "", None)],
                *[("POST", "/restore", {}), ("POST", "/strengthen", {}), ("POST", "/erase", {})],
            ]
        )
        # Another agent's memory may not be erased.
        self._send(method, path + ending, json=body, tolerated=(403, *LOST_RACES))

    def working_memory(self) -> None:
        place = {"scope": "shared", "session": self._session()}
        self._post("/working-memory", content=self._text(), **place)
        self._send("GET", "/working-memory", params=place)

    def ingest(self) -> None:
        self._post("/ingest", content=self._text(), source="sensor", scope=self._scope())

    def procedure_run(self) -> None:
        failure = {"outcome": "failure", "step": self.random.randint(1, 3), "error": "The valve is stuck"}
        run: dict[str, Any] = failure if self.random.random() < 0.5 else {"outcome": "success"}
        self._post("/procedures/restart/runs", scope="shared", **run)

    def importing(self) -> None:
        if not self._has_open_job():
            lines = "".join(f"{self._text()}\n" for _ in range(30))
            file = ("notes.csv", f"content\n{lines}")
            self._job = self._send("POST", "/imports", files={"file": file}, data={"scope": self._scope()}).get("job")

    def sleep(self) -> None:
        if not self._has_open_job():
            self._job = self._post("/sleep", scope=self._scope()).get("job")

    def mcp(self) -> None:
        name, arguments = self.random.choice(
            [("remember", {"content": self._text(), "type": "world"}), ("recall", {"query": self._question()})]
        )
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        answer = self._send("POST", str(self.browser.base_url.join("/mcp")), json=call)
        if answer and answer.get("result", {"isError": True}).get("isError"):
            self.tally.faults[f"MCP's {name} failed"] = str(answer)

    def page(self) -> None:
        self._send("GET", self.random.choice(PAGES), through=self.browser)

    def _has_open_job(self) -> bool:
        if self._job:
            self._job |= self._send("GET", f"/jobs/{self._job['id']}", timed=False)
            if self._job["state"] == "failed":
                self.tally.faults[f"a job of the kind {self._job['kind']} failed"] = self._job["error"]
            if self._job["state"] in ("done", "failed"):
                self.tally.jobs[f"{self._job['kind']} {self._job['state']}"] += 1
                self._job = None
        return self._job is not None

    def _post(self, path: str, /, **body: object) -> dict[str, Any]:
        return self._send("POST", path, json=body)

    def _send(
        self,
        method: str,
        path: str,
        *,
        tolerated: tuple[int, ...] = (),
        through: httpx.Client | None = None,
        timed: bool = True,
        **request: Any,
    ) -> dict[str, Any]:
        began = time.monotonic()
        try:
            response = (through or self.api).request(method, path, **request)
        except httpx.TransportError as error:
            self.tally.statuses["no answer"] += 1
            self.tally.faults[f"{self._doing} got no answer"] = repr(error)
            return {}
        if timed:
            self.tally.seconds[self._doing].append(time.monotonic() - began)
        self.tally.statuses[str(response.status_code)] += 1
        if not response.is_success and response.status_code not in tolerated:
            self.tally.faults[f"{self._doing} got {response.status_code}"] = f"{method} {path}: {response.text[:300]}"
        return response.json() if response.is_success and "json" in response.headers.get("Content-Type", "") else {}

    def _scope(self) -> str:
        return self.random.choice(["shared", ".", "./busy"])

    def _session(self) -> str:
        return f"shift-{self.random.randrange(3)}"

    def _memory(self) -> dict[str, str]:
        speaker = self.random.choice(PEOPLE)
        return {"content": self._text(), "type": "world", "speaker": speaker, "session": self._session()}

    def _text(self) -> str:
        pick = self.random.choice
        event = f"The {pick(THINGS)} {pick(EVENTS)} in bay {self.random.randrange(500)}."
        return pick([event, event, f"{pick(PEOPLE)} lives in {pick(CITIES)}. {event}"])

    def _question(self) -> str:
        return f"What did {self.random.choice(PEOPLE)} say about the {self.random.choice(THINGS)}?"


# How often each is chosen.
ACTIONS: dict[Callable[[Client], None], float] = {
    Client.store: 18,
    Client.batch: 4,
    Client.recall: 22,
    Client.context: 8,
    Client.facts: 6,
    Client.correct: 12,
    Client.working_memory: 5,
    Client.ingest: 6,
    Client.procedure_run: 5,
    Client.importing: 0.5,
    Client.sleep: 0.5,
    Client.mcp: 8,
    Client.page: 4,
}
