import json
import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import click
import pytest

from brain_client.cli import brain, output, progress, transfer

HOSTILE = "[bold]x[/no] \x1b[2J\x9b1m\u202e"


def stored(sh, text, options=""):
    return sh.json(f"brain store '{text}' {options}")["id"][:8]


def test_an_update_is_marked_shown_and_undone(sh):
    old, new = stored(sh, "The blue van does the rounds"), stored(sh, "A bike is quicker")
    sh(f"brain mark-updated {old} {new}")
    assert f"changed by {new}" in sh("brain list") and f"[changed by {new}]" in sh("brain recall van")
    assert new in sh(f"brain show {old}")
    assert sh(f"brain undo-update {old}").endswith("no later memory\n")


def test_lifecycle(sh):
    old = stored(sh, "Backups run at 02:00")
    assert sh(f"brain reprioritize {old} -1").endswith("priority -1\n")
    assert sh(f"brain strengthen {old}").endswith("priority 0\n")
    assert sh(f"brain weaken {old}").endswith("priority -1\n")
    sh(f"brain edit {old} --title Backups")
    new = sh(f"brain supersede {old} -", "Backups run at 03:00").split()[1][:8]
    assert "02:00" in sh(f"brain chain {new}") and "03:00" in sh("brain hints backups")
    sh(f"brain forget {new}")
    assert "03:00" not in sh("brain list") and "03:00" in sh("brain list --state forgotten")
    sh(f"brain restore {new}")
    assert "03:00" in sh("brain context when do backups run")
    assert sh(f"brain move {new} ./attic").endswith("/attic\n")
    assert "/attic" in sh("brain scopes") and "Backups" in sh(f"brain show {new}")


def test_erasing_asks_first(sh):
    memory = stored(sh, "The gate code is 4711")
    stored(sh, "The van is blue", "--scope ./gone")
    for line in (f"brain erase {memory}", "brain erase-scope ./gone"):
        assert [sh.run(line, answer).code for answer in ("", "n\n")] == [1, 1]
    assert sh.json("brain erase-scope ./gone --dry-run")["memories"] == 1
    sh(f"brain erase {memory}", "y\n")
    assert sh.run(f"brain show {memory}").code == 4
    sh("brain erase-scope ./gone --yes")
    assert sh.json("brain list --scope '*'")["results"] == []


def test_erasing_says_what_stays_and_takes_it_along(sh):
    memory = stored(sh, "The van is blue", "--scope ./van")
    stored(sh, "The van is blue", "--scope shared")
    stored(sh, "Tyres", "--scope ./van/orders")
    assert "Copies that stay: 1, in shared" in sh.run(f"brain erase {memory} --dry-run").err
    assert "Sub-scopes that stay: 1" in sh.run("brain erase-scope ./van --dry-run").err
    sh("brain erase-scope ./van --sub-scopes --copies --yes")
    assert sh.json("brain list --scope '*'")["results"] == []


def test_a_person_an_entity_and_a_procedure_are_erased(sh):
    for scope in ("./a", "./b"):
        stored(sh, "Marta Zorblatt rang", f"--scope {scope}")
    assert sh.json("brain erase-subject 'Marta Zorblatt' --scope ./a --dry-run")["memories"] == 1
    assert sh.run("brain erase-subject 'Marta Zorblatt'", "n\n").code == 1
    assert "memories: 2" in sh("brain erase-subject 'Marta Zorblatt' --yes")
    sh("brain relations add Mae works_at Acme")
    sh(f"brain entities erase {sh.json('brain entities list Mae')['results'][0]['id']} --yes")
    sh("""brain proc create ring --title Ring --steps '["Dial"]'""")
    sh("brain proc erase ring", "y\n")
    assert sh.json("brain entities list")["results"] == [] and sh.run("brain proc show ring").code == 4


def test_decision_keeps_its_alternatives(sh):
    made = sh.json("brain decide Postgres --context 'A store' --rationale 'One service' --rejected Redis Volatile")
    assert sh(f"brain alternatives {made['id']}").splitlines()[1].split() == ["Redis", "Volatile"]


def test_graph_and_entities(sh):
    sh("brain relations add Mae works_at Acme --from 2020-01-01")
    based = sh.json("brain relations add Acme based_in Oslo --from 2020-01-01")["id"]
    assert "Oslo" not in sh("brain graph Mae") and "Oslo" in sh("brain graph Mae --to Oslo")
    sh(f"brain relations end {based}")
    assert "Oslo" not in sh("brain relations") and "Oslo" in sh("brain relations list --history")
    (mae,) = sh.json("brain entities list Mae")["results"]
    sh(f"brain entities alias {mae['id']} Maisie")
    assert "Maisie" in sh("brain entities") and "Acme" in sh("brain graph Maisie")


def test_conflict_is_listed_and_settled(sh):
    sh("brain facts set Mae birthday 'September 12' --permanent")
    sh("""brain store "Mae's birthday is October 3." """)
    sh("brain consolidate")
    assert "September 12" in sh("brain facts conflicts")
    id = sh.json("brain facts conflicts")["results"][0]["id"]
    sh(f"brain facts reject {id}")
    sh(f"brain facts undo {id}")
    sh(f"brain facts accept {id}")
    assert "October 3" in sh("brain facts get Mae")
    sh("brain facts set nas port 22 --from 2020-01-01")
    sh("brain facts end nas port")
    sh("brain facts retract nas port --as-of 2021-01-01")
    assert "nas" not in sh("brain facts list --history")


def test_upkeep_is_a_dry_run_until_applied_and_can_be_undone(sh):
    stored(sh, "An old passing remark", "--at 2019-01-01 --priority -1 --importance 1")
    assert "Dry run" in sh("brain upkeep prune") and "old passing" in sh("brain upkeep curate")
    undo = sh("brain upkeep prune --apply").splitlines()[0].split("To undo: ")[1]
    assert sh("brain list") == "" and "prune" in sh("brain upkeep runs")
    sh(undo)
    assert "old passing" in sh("brain list")
    stored(sh, "An old warning", "--at 2019-01-01 --importance 9")
    assert "important" in sh("brain upkeep prune")
    assert sh.json("brain upkeep prune --max-importance 10 --include-used --include-fact-sources")["spared"] == []


def test_proposal_is_read_approved_and_rolled_back(sh):
    sh("brain --agent author proc create ship --title Ship --steps - --scope shared", '["Build", "Run tests"]')
    for _ in range(3):
        sh("brain proc fail ship --step 2 --error 'Tests timed out' --fix 'Raised the timeout to 60s'")
    approve = sh("brain proc evolve ship").splitlines()[0].split("To apply it: ")[1]
    assert "ship" in sh("brain proposals") and "60s" in sh(approve.replace("approve", "show"))
    assert sh.run(approve).code == 3
    assert "version 2" in sh(f"{approve} --agent member:admin")
    assert "60s" in sh("brain proc diff ship")
    assert "version 3" in sh("brain proc rollback ship 1 --agent member:admin --scope shared")
    assert "Run tests" in sh("brain proc show ship")
    sh("brain proc retire ship --agent member:admin --scope shared")


def test_lexicon_and_discards(sh):
    sh("brain lexicon add k8s kubernetes")
    assert "kubernetes" in sh("brain lexicon")
    sh("brain lexicon remove k8s kubernetes")
    assert "kubernetes" in sh("brain lexicon list --kind blocked")
    sh("brain lexicon unblock k8s kubernetes")
    assert "kubernetes" not in sh("brain lexicon list --kind blocked")
    rescue = sh("brain ingest 'GPU temperature 72°C' --source mqtt").splitlines()[-1].split("all: ")[1]
    assert "72°C" in sh("brain attention") and "mqtt" in sh("brain attention sources")
    sh(rescue)
    assert "72°C" in sh("brain list")


def test_finding_nothing_is_said_in_one_line(sh):
    sh("brain wm clear")
    lists = ["recall x", "facts list", "facts review", "facts conflicts", "proc list", "reflections", "proposals"]
    lists += ["lexicon", "graph", "episodes", "emotions", "important", "wm", "upkeep runs", "hints x"]
    for line in lists:
        done = sh.run(f"brain {line}")
        assert (done.code, done.out, done.err.count("\n")) == (0, "", 1), line
    for line in ["facts get Nemo age", "facts get Nemo", "proc success Nemo", "proc fail Nemo", "--agent Nemo list"]:
        done = sh.run(f"brain {line}")
        assert (done.code, done.out, done.err.count("\n")) == (4, "", 1) and "nemo" in done.err.lower(), line


def test_stored_text_never_steers_the_terminal(sh):
    memory = stored(sh, f"pump {HOSTILE}")
    sh(f"brain facts set pump state '{HOSTILE}'")
    sh(f"brain wm add '{HOSTILE}'")
    for line in (f"show {memory}", "list", "recall pump", "facts get pump state", "wm", "wm dump", "context pump"):
        shown = sh(f"brain {line}")
        assert "[bold]x[/no]" in shown and not set(shown) & set("\x1b\x9b\u202e"), line


def test_limit_reaches_past_one_page(sh, monkeypatch):
    monkeypatch.setattr("brain_client.resource.PAGE_ROWS", 2)
    for number in range(4):
        stored(sh, f"Note {number}")
    done = sh.run("brain list --limit 3")
    assert [row[-1] for row in done.out.splitlines()[1:]] == ["3", "2", "1"] and "There are more" in done.err


def test_folder_is_imported_once_and_exported(sh, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    Path("notes/deep").mkdir(parents=True)
    Path("notes/deep/2026-03-15.md").write_text("# Garden\n\nPlanted the tomatoes.\n")
    Path("notes/.private.md").write_text("Hidden words.\n")
    sh("brain wm clear")
    assert "Dry run" in sh("brain import notes --dry-run")
    done = sh.run("brain import notes --json")
    assert json.loads(done.out)["imported"] and "Importing: 100%" in done.err
    sh("brain import notes")
    (memory,) = sh.json("brain list")["results"]
    assert "tomatoes" in memory["content"]
    sh("brain export all.csv")
    assert "tomatoes" in Path("all.csv").read_text()
    again = json.loads(sh("brain import - --json", sh("brain export")))
    assert (again["formats"], again["imported"], again["problems"]) == ({"brainkeep": 1}, 0, [])


@pytest.mark.parametrize("terminal", [20, 60, 200])
def test_narrow_terminal_cuts_nothing_off(monkeypatch, capsys, terminal):
    monkeypatch.setenv("COLUMNS", str(terminal))
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    row = ["5f0c1b2a-0000-4000-8000-000000000000", "2026-03-15", "Backups run at two every night"]
    output.print_table(["ID", "From", "Value"], [row])
    shown = click.unstyle(capsys.readouterr().out)
    assert shown.split()[3:] == " ".join(row).split()
    assert max(len(line.rstrip()) for line in shown.splitlines()) <= max(terminal, 60)


def test_database_travels_with_its_log(tmp_path):
    with closing(sqlite3.connect(tmp_path / "brain.db")) as database:
        database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE notes (text)")
        with transfer.as_one_file(tmp_path / "brain.db") as file, ZipFile(file) as archive:
            assert archive.namelist() == ["brain.db", "brain.db-wal"]


def test_login_saves_only_a_good_key(newcomer, server):
    assert newcomer.run("brain login", "bk_wrong").code == 3
    assert newcomer.json("brain who")["name"] == "assistant"
    assert server.admin_key.strip() not in newcomer("brain login", server.admin_key)
    assert newcomer.json("brain who")["name"] == "admin"
    assert newcomer.json("brain --agent assistant who")["name"] == "assistant"


def every_command(group=brain, path="brain"):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from every_command(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def test_every_command_takes_json_and_is_in_the_manual():
    manual = (Path(__file__).parents[3] / "docs/cli.md").read_text()
    for path, command in every_command():
        assert any("--json" in parameter.opts for parameter in command.params), path
        first, last = path.split()[1], path.split()[-1]
        assert any(f"`{first}" in line and last in line for line in manual.splitlines()), path


@pytest.mark.parametrize(("typed", "offered"), [("brain fac", "facts"), ("brain recall --type epi", "episodic")])
def test_shell_completes(python, monkeypatch, typed, offered):
    assert "_BRAIN_COMPLETE" in python("-m", "brain_client", "completion", "zsh").stdout
    for name, value in {
        "_BRAIN_COMPLETE": "bash_complete",
        "COMP_WORDS": typed,
        "COMP_CWORD": typed.count(" "),
    }.items():
        monkeypatch.setenv(name, str(value))
    assert python("-m", "brain_client").stdout == f"plain,{offered}\n"
