"""Two web processes and two workers behind nginx. One file, so that they start once however tests are shared out."""

import asyncio
import json
import random
import re
import signal
import zipfile

import httpx
import httpx2
import psycopg
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from brainkeep.server.processes import is_alive, wait_until_gone
from core import limits
from testkit.server import free_port, use_link, wait_until
from tests.deployment.machines import Site
from tests.deployment.proxy import NAME, Nginx
from tests.mcp_server.client import Model, over_http

RATE_LIMIT = 30
PASSWORD = "seven tall herons"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
PEOPLE = f"""
import json
from accounts.keys import issue_key
from accounts.teams import add_member, ensure_agent, ensure_team
team = ensure_team("default")
ana = add_member(team, User.objects.create_user("ana", password={PASSWORD!r}), "admin")
owners = [ensure_agent(team, f"agent-{{number}}") for number in range(20)]
print(json.dumps([team.pk, issue_key(ana).secret, [issue_key(owner).secret for owner in owners]]))
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    nginx = Nginx(folder / "nginx")
    site = Site(folder, BRAIN_PUBLIC_URL=nginx.url, BRAIN_RATE_LIMIT=str(RATE_LIMIT))
    with site.running(), nginx.running([web.port for web in site.webs]) as site.nginx:
        site.first_rows = {
            table: site.database.rows(f"SELECT {column} FROM {table}")
            for table, column in {"accounts_team": "name", "auth_user": "username", "accounts_key": "id"}.items()
        }
        site.team, site.anas_key, site.keys = json.loads(site.command("shell", "-c", PEOPLE).splitlines()[-1])
        yield site


@pytest.fixture
def key(site):
    """Of an agent that no other test has used."""
    return site.keys.pop()


@pytest.fixture
def browser(site):
    with site.nginx.client() as browser:
        browser.get("/sign-in")
        assert post_form(browser, "/sign-in", username="ana", password=PASSWORD).status_code == 302
        yield browser


def post_form(browser, path, origin=None, **fields):
    fields["csrfmiddlewaretoken"] = browser.cookies["brainkeep_csrf"]
    return browser.post(path, data=fields, headers={"Origin": origin or str(browser.base_url).rstrip("/")})


def session_of(browser):
    return {"Cookie": f"brainkeep_session={browser.cookies['brainkeep_session']}"}


def ask(web, key, method, path, **options):
    with web.client(key) as client:
        return client.request(method, path, **options)


def store(web, key, content):
    return ask(web, key, "POST", "/memories", json={"content": content, "type": "world"}).raise_for_status().json()


def upload(web, key, content):
    files = {"file": ("notes.jsonl", json.dumps({"content": content}))}
    return ask(web, key, "POST", "/imports", files=files).raise_for_status().json()["job"]


def live(site, web, browser):
    url = f"ws://127.0.0.1:{web.port}/live?team={site.team}"
    return connect(url, origin=web.url, additional_headers=session_of(browser), proxy=None)


def heard(websocket):
    return json.loads(websocket.recv(60))["event"]


def test_simultaneous_starts_migrate_once_and_make_one_team_and_print_no_secret(site):
    printed = "".join(site.first_outputs)

    assert site.database.rows("SELECT rolsuper, rolcreatedb FROM pg_roles WHERE rolname = user") == [(False, False)]
    assert (printed.count("Applying"), printed.count("Made the team")) == (1, 1)
    assert site.first_rows == {"accounts_team": [("default",)], "auth_user": [("admin",)], "accounts_key": []}
    assert site.database.rows("SELECT func FROM django_q_schedule GROUP BY func HAVING count(*) > 1") == []
    assert not re.search("Traceback|/sign-in/", printed)


def test_first_admin_signs_in_by_a_link_that_the_proxy_does_not_log(site):
    link = site.command("signin")
    with site.nginx.client() as browser:
        assert use_link(browser, link).status_code == 200
        assert browser.get("/admin/", params={"q": "a private search"}).status_code == 200

    wait_until(lambda: "/admin/" in site.nginx.log.read_text())
    assert not re.search(f"{link.rpartition('/')[2]}|private", site.nginx.log.read_text())


def test_form_through_the_proxy_is_checked_for_its_origin_and_sets_secure_cookies(site, browser):
    page = browser.get("/")
    files = re.findall(r'(?:href|src)="(/static/[^"]+)"', page.text)

    assert page.headers["Strict-Transport-Security"] == "max-age=31536000"
    assert {cookie.secure for cookie in browser.cookies.jar} == {True}
    assert {browser.get(file).status_code for file in files} == {200}
    assert post_form(browser, "/sign-out", origin="https://other.example").status_code == 403


def test_session_holds_and_ends_on_both_web_processes(site, browser):
    cookie = session_of(browser)

    def answers():
        return [httpx.get(web.url, headers=cookie, trust_env=False).status_code for web in site.webs]

    assert answers() == [200, 200]
    post_form(browser, "/sign-out")
    assert answers() == [302, 302]


def test_plain_http_is_sent_to_tls_but_for_probes_and_loopback(site):
    def get(port, path, **headers):
        return httpx.get(f"http://127.0.0.1:{port}{path}", headers=headers, trust_env=False)

    port = site.webs[0].port
    assert get(site.nginx.plain_port, "/a?b=c", Host=NAME).headers["Location"] == f"https://{NAME}/a?b=c"
    assert get(port, "/a?b=c", Host=NAME).headers["Location"] == f"{site.nginx.url}/a?b=c"
    assert get(port, "/sign-in").status_code == 200
    assert {get(port, path, Host=host).status_code for path in ("/healthz", "/readyz") for host in (NAME, "a")} == {200}


@pytest.mark.parametrize(("address", "is_believed"), [("127.0.0.1", True), ("127.0.0.2", False)])
def test_forwarded_headers_count_only_from_a_trusted_proxy(site, address, is_believed):
    with httpx.Client(transport=httpx.HTTPTransport(local_address=address), trust_env=False) as proxy:
        page = proxy.get(f"{site.webs[0].url}/sign-in", headers={"Host": NAME, "X-Forwarded-Proto": "https"})

    assert (page.status_code, "Strict-Transport-Security" in page.headers) == (200, is_believed)


def test_rest_through_the_proxy_pages_across_processes_and_streams_an_export(site, key):
    notes = [{"content": f"Crate {number} holds part {number * 37}", "type": "world"} for number in range(4)]
    with site.nginx.client(key) as client:
        client.post("/api/v1/memories/batch", json={"memories": notes}).raise_for_status()
        listed, url = [], "/api/v1/memories?limit=1"
        while url:
            page = client.get(url).json()
            listed, url = listed + page["results"], page["next"]
            assert not url or url.startswith(site.nginx.url)
        export = client.get("/api/v1/export")

    assert sorted(memory["content"] for memory in listed) == [note["content"] for note in notes]
    assert export.headers["Transfer-Encoding"] == "chunked"
    assert all(note["content"] in export.text for note in notes)


def test_large_upload_passes_the_proxy_and_refusals_are_brainkeeps_own(site, key, tmp_path):
    packed = tmp_path / "history.zip"
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("photo.jpg", random.Random(1).randbytes(limits.BODY_BYTES + 2**20))
        archive.writestr("notes.jsonl", json.dumps({"content": "The ferry leaves at nine."}))
    files = {"file": (packed.name, packed.read_bytes())}

    with site.nginx.client(key) as client, site.nginx.client() as stranger:
        assert site.finished(client.post("/api/v1/imports", files=files).json()["job"])["imported"] == 1
        refusals = [stranger.post("/api/v1/imports", files=files), client.post("/api/v1/memories", files=files)]

    assert [(each.status_code, "error" in each.json()) for each in refusals] == [(401, True), (413, True)]


def test_websocket_and_mcp_pass_the_proxy(site, browser, key):
    async def remember_and_recall():
        headers = {"Authorization": f"Bearer {key}", "Host": f"{NAME}:{site.nginx.port}"}
        async with (
            httpx2.AsyncClient(headers=headers, verify=site.nginx.tls, timeout=60, trust_env=False) as http,
            Client(streamable_http_client(f"https://127.0.0.1:{site.nginx.port}/mcp", http_client=http)) as client,
        ):
            await Model(client).call("remember", content="The crane is booked for May.")
            return await Model(client).recalled("crane")

    url = f"wss://{NAME}:{site.nginx.port}/live?team={site.team}"
    tls = {"sock": site.nginx.connect(), "ssl": site.nginx.tls}
    with connect(url, **tls, origin=site.nginx.url, additional_headers=session_of(browser)) as websocket:
        assert heard(websocket) == "ready"
        assert asyncio.run(remember_and_recall()) == ["The crane is booked for May."]
        assert heard(websocket) == "changed"


def test_what_mcp_writes_on_one_process_is_heard_of_and_recalled_on_the_other(site, browser, key):
    async def call(web, tool, **arguments):
        async with over_http(web, key) as model:
            return await model.text(tool, **arguments)

    for here, there, content in [(*site.webs, "The gate is teal."), (*site.webs[::-1], "Lunch moved to noon.")]:
        with live(site, there, browser) as websocket:
            assert heard(websocket) == "ready"
            asyncio.run(call(here, "remember", content=content))
            assert heard(websocket) == "changed"
        assert content in asyncio.run(call(there, "recall", query=content))


def test_change_of_rights_counts_at_once_on_both(site, browser, key):
    memory = store(site.webs[0], key, "The safe is behind the map.")

    def answers():
        return [ask(web, site.anas_key, "GET", f"/memories/{memory['id']}").status_code for web in site.webs]

    assert answers() == [200, 200]
    site.database.rows("UPDATE accounts_principal SET role = 'viewer' WHERE name = 'ana'")
    assert answers() == [404, 404]
    site.database.rows("UPDATE accounts_principal SET role = 'admin' WHERE name = 'ana'")

    [(prefix,)] = site.database.rows(
        "SELECT prefix FROM accounts_key k JOIN accounts_principal p ON p.id = k.principal_id WHERE p.name = 'ana'"
    )
    with live(site, site.webs[0], browser) as one, live(site, site.webs[1], browser) as other:
        assert [heard(one), heard(other)] == ["ready", "ready"]
        post_form(browser, f"/settings/keys/{prefix}/revoke")
        assert answers() == [401, 401]
        post_form(browser, "/sign-out")
        for websocket in (one, other):
            with pytest.raises(ConnectionClosed, match="4403"):
                while heard(websocket):
                    pass


def test_rate_limit_is_one_count_over_both(site, key):
    with site.webs[0].client(key) as one, site.webs[1].client(key) as other:
        answers = [client.get("/scopes") for client in [one, other] * (RATE_LIMIT // 2 + 1)]

    assert [answer.status_code for answer in answers] == [200] * RATE_LIMIT + [429, 429]


def test_process_with_another_secret_key_is_refused_and_harms_nothing(site):
    result = site.webs[0].command("web", "--port", str(free_port()), BRAIN_SECRET_KEY="another one")

    assert result.returncode == 1
    assert re.fullmatch(r"brainkeep: .* a different BRAIN_SECRET_KEY.*\n", result.stderr)
    assert all(web.is_ready() for web in site.webs)


def test_new_embedding_model_is_taken_up_by_all(site, key):
    boiler = store(site.webs[0], key, "The boiler was serviced in March.")
    site.command("reembed", "--model", MINILM)
    site.finished(upload(site.webs[1], key, "Invoices go out on Fridays."))

    for web in site.webs:
        wait_until(web.is_ready)
        answer = ask(web, key, "POST", "/recall", json={"query": "heating maintenance", "mode": "vectors"}).json()
        assert (answer["results"][0]["id"], answer["degraded"]) == (boiler["id"], [])
    wait_until(lambda: not site.database.rows("SELECT 1 FROM memories_pendingvector"))
    embedded = site.database.rows(
        "SELECT count(DISTINCT memory_id) FROM memories_chunk"
        " WHERE model_id = (SELECT id FROM memories_embeddingmodel WHERE is_current AND name = %s)",
        MINILM,
    )
    assert embedded == site.database.rows("SELECT count(*) FROM memories_memory")


def test_schedule_that_both_workers_reach_at_once_fires_once(site):
    rows = site.database.rows
    rows("CREATE TABLE fired (at timestamptz)")
    waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%django_q_schedule%'"
    with psycopg.connect(site.database.url) as holder:
        holder.execute("LOCK django_q_schedule")
        holder.execute(
            "INSERT INTO django_q_schedule (func, args, schedule_type, repeats, next_run)"
            " VALUES ('core.database.execute', %s, 'D', -1, now())",
            [repr("INSERT INTO fired VALUES (now())")],
        )
        wait_until(lambda: len(rows(waiting)) == 2)

    wait_until(lambda: rows("SELECT 1 FROM fired"))
    wait_until(lambda: not rows(f"{waiting} UNION ALL SELECT 1 FROM django_q_ormq"), 180)
    assert rows("SELECT count(*) FROM fired") == [(1,)]


def test_upload_reaches_whichever_worker_is_left_and_nothing_stays_behind(site, key):
    first, second = site.workers
    family = first.processes()
    first.stop()
    assert (first.process.returncode, [each for each in family if is_alive(each)]) == (0, [])
    assert site.finished(upload(site.webs[0], key, "The north door sticks."))["imported"] == 1

    family = second.processes()
    second.stop(signal.SIGKILL)
    assert wait_until_gone(family, 60)
    job = upload(site.webs[1], key, "The south lamp flickers.")
    family = site.webs[1].processes()
    site.webs[1].stop()
    assert (site.webs[1].process.returncode, [each for each in family if is_alive(each)]) == (0, [])
    first.launch()
    assert site.finished(job)["imported"] == 1

    with site.nginx.client(key) as client:
        assert [len(client.get("/api/v1/memories").json()["results"]) for _ in site.webs] == [2, 2]
    assert [path.name for machine in site.machines for path in machine.folder.iterdir()] == ["serve.log"] * 4
    assert not re.search('Traceback|"level":"error"', "".join(machine.output for machine in site.machines))
