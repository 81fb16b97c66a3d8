import re
from pathlib import Path

from brain_client import cli


def test_an_export_names_its_format_and_refuses_a_misleading_ending(sh):
    sh("brain store Tea")
    refused = sh.run("brain export e.XLSX")
    assert (refused.code, "CSV (.csv)" in refused.err, Path("e.XLSX").exists()) == (2, True, False)
    assert "of CSV to e.csv" in sh("brain export e.csv")
    assert "of JSON Lines to backup.2026" in sh("brain export backup.2026")


def test_advice_names_the_commands_own_options(sh):
    sh("brain store Tea")
    missing = sh.run("brain list --scope customer-1").err
    assert ("./customer-1" in missing, "`brain scopes`" in missing, "GET" in missing) == (True, True, False)
    advice = sh("brain health -v")
    assert "`brain consolidate`" in advice and "POST /" not in advice


def test_a_list_names_the_scopes_where_there_are_several(sh):
    sh("brain store 'The pond froze over'")
    sh("brain store 'Invoices go by post' --scope ./c42")
    assert "Scope" not in sh("brain list --scope .")
    assert "/c42" in sh("brain list --scope '*'")


def test_a_model_alone_is_shown_with_what_it_lacks(newcomer, server):
    newcomer("brain login --keep-default", server.admin_key)
    done = newcomer.run("brain config set model foo")
    newcomer("brain config set model ''")
    assert ("foo" in done.out, "a URL or key is still needed" in done.err) == (True, True)


def test_admin_instructs_and_tests_the_llm_and_has_a_scope_read_again(newcomer, server):
    newcomer("brain login", server.admin_key)
    assert "Keep orders." in newcomer("brain config set instructions 'Keep orders.'")
    assert "Keep orders." not in newcomer("brain config set instructions ''")
    tested = newcomer.run("brain config test")
    assert (tested.code, tested.out.strip()) == (1, "No LLM is set on this server.")
    assert "of shared again" in newcomer("brain read-again --scope shared")


def test_a_refused_login_advises_once_and_blames_no_variable(newcomer):
    refused = newcomer.run("brain login", "junk\n")
    assert (refused.code, refused.err.count("createkey"), "BRAIN_KEY" in refused.err) == (3, 1, False)


def test_a_retired_procedure_is_refused_with_the_command_that_restores_it(sh):
    sh("""brain proc create ship-it --title Ship --steps '["Pull"]'""")
    sh("brain proc retire ship-it")
    refused = sh.run("brain proc success ship-it")
    assert refused.code == 5 and "`brain proc restore ship-it`" in refused.err


def test_commands_leave_routes_to_the_client():
    route = re.compile(r"""["'](/[a-z]|(GET|POST|PUT|PATCH|DELETE)\b)|\.(request|pages)\(""")
    lines = [line for path in Path(cli.__file__).parent.glob("*.py") for line in path.read_text().splitlines()]
    assert lines and [line for line in lines if route.search(line)] == []
