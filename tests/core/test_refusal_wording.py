import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
ROUTE = re.compile(r"\b(GET|POST|PUT|PATCH|DELETE) /")


def test_no_refusal_that_all_entry_points_share_names_a_route():
    sources = [path for app in ("accounts", "facts", "memories", "procedures") for path in (ROOT / app).rglob("*.py")]
    raised = [
        ast.unparse(node)
        for path in sources
        if "api" not in path.relative_to(ROOT).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Raise | ast.Return | ast.Assign)
    ]
    assert raised and [code for code in raised if ROUTE.search(code)] == []
