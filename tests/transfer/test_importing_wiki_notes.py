"""Notes of Logseq and Obsidian read as those programs show them."""

import zipfile

import pytest

from tests.callers import ok
from tests.transfer.readers.helpers import essence, field, read
from tests.transfer.uploads import imported, zipped

ID = "64f1c2aa-0b1e-4c57-9d3a-5e8f7a6b4c21"
PAGE = f"- The boiler is serviced by [[Ana Roth]]\n  id:: {ID}\n  collapsed:: true\n\t- in May\n"
JOURNAL = f"- Remember: (({ID}))\n"
GRAPH = {"pages/Boiler.md": PAGE, "journals/2026_03_15.md": JOURNAL}
# What the first release's reader made of the graph.
EARLIER = [
    {"external_id": "markdown:c5475a62236ac0a309c96285f4060b9b", "content": PAGE[2:-1], "type": "world"},
    {"external_id": "markdown:6995f71875d0761b11b0c5a1dcf0d411", "content": JOURNAL[2:-1], "type": "experience"},
]
SHOWN = ["Remember: “The boiler is serviced by Ana Roth”", "The boiler is serviced by Ana Roth\n\t- in May"]


def contents(caller):
    return sorted(each["content"] for each in ok(caller.get("/memories"))["results"])


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Ask [[Ana Roth]] or [[people/Eli|Eli]]", "Ask Ana Roth or Eli"),
        ("See [[Boiler#Service]], [[Boiler#^a1b2c3]] and [[#Costs]] ^d4e5f6", "See Boiler > Service, Boiler and Costs"),
        ("| [[Ana Roth\\|Ana]] | ![[plan.png|300]] |", "| Ana | plan.png |"),
        (
            "[her page]([[Ana]]) #[[to do]] {{embed [[Boiler]]}} [[[[Ana]] at work]]",
            "her page #to do Boiler Ana at work",
        ),
        ("和[[小明]]吃饭", "和小明吃饭"),
        ("Dune\n  author:: [[Frank Herbert]]\n  logseq.order-list-type:: number", "Dune\n  author: Frank Herbert"),
        ("DONE Call\n  :LOGBOOK:\n  CLOCK: [2026-03-15 Sun 10:00]\n  :END:\n  soon", "DONE Call\n  soon"),
        (f"[This]((({ID}))) and {{{{embed (({ID}))}}}}", "This and (a block of another page)"),
        (f"Tea\n  id:: {ID}\n\t- collapsed:: true\n\t- Not (({ID}))", "Tea\n\t- Not “Tea”"),
    ],
)
def test_markup_reads_as_it_is_shown(written, shown):
    assert field("content", read(f"- {written}", "note.md")) == [shown]


@pytest.mark.parametrize(
    "text",
    [
        "Type `[[Ana]]` for a link",
        "Run\n  ```\n  collapsed:: true\n  [[bin]]\n  ```",
        "Use [[ -f x ]], x[[1]], [[1, 2]], [[3]](https://a.example), f((x)) and std::map",
    ],
)
def test_code_and_what_only_looks_like_markup_stay(text):
    assert field("content", read(f"- {text}", "note.md")) == [text]


def test_titles_and_tags_lose_their_brackets():
    records = read(f'---\ntags: ["[[home]]"]\n---\n## With [[Ana Roth|Ana]]\nid:: {ID}\nTea', "note.md")
    assert [field(name, records) for name in ("title", "tags", "content")] == [["With Ana"], [["home"]], ["Tea"]]


@pytest.mark.parametrize(
    ("name", "text", "title"),
    [
        ("pages/Ana Ruiz.md", "- Allergic to shellfish", "Ana Ruiz"),
        ("Ana Ruiz (2).md", "## Health\nAllergic to shellfish", "Ana Ruiz › Health"),
        ("pages/Project___Why%3F.md", "- It is cheaper", "Project/Why?"),
        ("ana.md", "# Ana Ruiz\n- Allergic to shellfish", "Ana Ruiz"),
        ("ana.md", "---\ntitle: Ana Ruiz\n---\n- Allergic to shellfish", "Ana Ruiz"),
        ("2026-03-15 standup.md", "- The build is red", "standup"),
        *[(name, "- The build is red", None) for name in ("journals/2026_03_15.md", "2026/03/15.md", "MEMORY.md")],
    ],
)
def test_page_without_a_title_goes_by_its_files_name(name, text, title):
    assert field("title", read(text, name)) == [title]


def test_same_words_on_two_pages_are_about_two_people(bud):
    pages = dict.fromkeys(["Ana Ruiz.md", "Ben Okoro.md"], "- Allergic to shellfish") | {"Cleo.md": "- Likes jazz"}
    assert imported(bud, "vault.zip", zipped(pages))["imported"] == 3
    text = ok(bud.post("/context", query="Who is allergic to shellfish?"))["text"]
    assert "Ana Ruiz" in text and "Ben Okoro" in text


def test_folding_a_block_makes_no_new_memory():
    assert essence(read(PAGE, "a.md")) == essence(read(PAGE.replace("  collapsed:: true\n", ""), "a.md"))


def test_reference_is_filled_in_once_its_page_comes_too(bud):
    imported(bud, "2026_03_15.md", JOURNAL)
    assert contents(bud) == ["Remember: (a block of another page)"]
    backup = {"logseq/bak/pages/Boiler/2026-03-01.md": "- The boiler is broken"}
    assert imported(bud, "graph.zip", zipped(GRAPH | backup))["problems"] == []
    assert contents(bud) == SHOWN


def test_damaged_page_does_not_cost_the_pages_that_refer_to_others(bud):
    data = zipped(GRAPH | {"pages/A.md": "- Rotten"}, zipfile.ZIP_STORED).replace(b"Rotten", b"Ripest")
    assert len(imported(bud, "graph.zip", data)["problems"]) == 1
    assert contents(bud) == SHOWN


def test_what_the_first_release_imported_is_mended_and_not_doubled(bud):
    for memory in EARLIER:
        ok(bud.post("/memories", **memory))
    for _ in range(2):
        result = imported(bud, "graph.zip", zipped(GRAPH))
        assert (result["imported"], result["problems"], contents(bud)) == (0, [], SHOWN)
