import ast
import re

import pytest

from config import environment
from tests.docs.pages import DOCS, PAGES, ROOT, code

OURS = re.compile(r"\bBRAIN_[A-Z_]*[A-Z]\b")
READERS = ("os.environ.get", "os.environ.setdefault", "os.environ.pop", "getenv")


def variables_in(sources):
    """Every BRAIN_ name, and whatever is looked up in the environment by a literal or a constant."""
    nodes = [node for source in sources for node in ast.walk(ast.parse(source))]
    constants = {
        (ast.unparse(node.targets[0]), node.value.value)
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant)
    }
    found = {name for source in sources for name in OURS.findall(source)}
    for key in filter(None, map(looked_up, nodes)):
        if isinstance(key, ast.Constant):
            found.add(key.value)
        elif (name := ast.unparse(key).rpartition(".")[2]).isupper():
            found |= {value for constant, value in constants if constant == name}
    return found


def looked_up(node):
    match node:
        case ast.Call(func=called, args=[key, *_]) if ast.unparse(called).endswith(READERS):
            return key
        case ast.keyword(arg="envvar", value=key):
            return key
        case ast.Subscript(value=mapping, slice=key) | ast.Compare(left=key, comparators=[mapping]):
            return key if ast.unparse(mapping) == "os.environ" else None
    return None


@pytest.fixture(scope="module")
def read():
    folders = [init.parent for init in [*ROOT.glob("*/__init__.py"), *ROOT.glob("client/*/__init__.py")]]
    folders = [
        *(folder for folder in folders if not folder.name.startswith("test")),
        ROOT / "scripts",
        ROOT / "examples",
    ]
    sources = [path.read_text() for folder in folders for path in folder.rglob("*.py")]
    return variables_in(sources) | {setting.name for setting in environment.declared()}


def rows(heading):
    section = (DOCS / "settings.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"^\| `([A-Z_]+)` \|", section, re.MULTILINE)


def test_the_servers_documented_settings_are_exactly_the_declared_ones():
    assert sorted(rows("The server")) == sorted(setting.name for setting in environment.declared())


def test_the_clients_documented_settings_are_exactly_those_that_it_reads():
    sources = [path.read_text() for path in (ROOT / "client/brain_client").rglob("*.py")]

    assert sorted(rows("The client and `brain`")) == sorted(variables_in(sources))


def test_every_variable_that_the_source_reads_is_documented(read):
    assert read - set(code(DOCS / "settings.md")) == set()


def test_no_page_names_a_setting_that_does_not_exist(read):
    named = {name for page in PAGES for name in OURS.findall(page.read_text())}

    assert (named | set(rows("Other variables"))) - read == set()


@pytest.mark.parametrize(
    "source",
    [
        'os.environ["COLOUR"]',
        'os.environ.get("COLOUR", "")',
        'getenv("COLOUR")',
        '"COLOUR" not in os.environ',
        'NAME = "COLOUR"\nos.environ.get(names.NAME)',
        'click.option("--colour", envvar="COLOUR")',
    ],
)
def test_a_new_variable_is_noticed_however_it_is_read(source):
    assert variables_in([source]) == {"COLOUR"}
