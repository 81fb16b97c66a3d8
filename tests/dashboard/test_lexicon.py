from playwright.sync_api import expect

from memories.models import Association, Memory
from tests.callers import ok
from tests.dashboard.browser import MARKUP, Reader
from tests.memories.lexicon.notes import TEACHING, UNRELATED, links


def test_a_learned_link_shows_its_evidence_and_only_a_writer_changes_it(ana, bud, eli, vic):
    bud.remember_all([*TEACHING, *UNRELATED[:8]])
    bud.sleep()
    pair, link = next(iter(links(bud).items()))
    address = f"/lexicon/links/{link['id']}"
    vic.grant("agent:bud")
    assert address in (shown := Reader(vic).see("/lexicon")) and f"{address}/pin" not in shown
    assert sum(note in Reader(vic).see(address) for note in [*TEACHING, UNRELATED[0]]) == link["support"]
    assert Reader(eli).client.get(address).status_code == 404
    assert Reader(vic).post(f"{address}/remove").status_code == 403
    Reader(ana).do(f"{address}/pin", pinned="true")
    assert links(bud)[pair]["kind"] == "pinned"
    Reader(ana).do(f"{address}/remove")
    assert pair not in links(bud)


def test_links_are_text_are_searched_and_cost_no_more_queries(ana):
    reader = Reader(ana)
    reader.do("/lexicon/add", term=MARKUP, related="picture")
    few = reader.queries("/lexicon")
    for word in ("apple", "pear", "plum"):
        reader.do("/lexicon/add", term=word, related="fruit")
    reader.do("/lexicon/block", term="fruit", related="plum")
    assert reader.queries("/lexicon") == few
    assert MARKUP not in (shown := reader.see("/lexicon")) and "&lt;img" in shown
    assert "pear" in (shown := reader.see("/lexicon", q="FRU")) and "picture" not in shown
    assert "plum" not in shown.partition("Blocked pairs")[0]


def test_a_blocked_pair_is_listed_until_a_writer_unblocks_it(ana, eli, vic):
    pair = {"term": "fruit", "related": "plum", "scope": "shared"}
    Reader(ana).do("/lexicon/block", **pair)
    Reader(ana).do("/lexicon/block", term="fruit", related="quince", scope=ana.principal.handle)
    assert "plum" in (shown := Reader(vic).see("/lexicon")) and "Unblock" not in shown and "quince" not in shown
    assert Reader(vic).post("/lexicon/unblock", **pair).status_code == 403
    Reader(eli).do("/lexicon/unblock", **pair)
    assert "plum" not in Reader(ana).see("/lexicon")


def test_erasure_takes_a_blocked_pairs_words_and_leaves_the_block(ana):
    reader, stored = Reader(ana), ana.remember("Zorvex supplies the gaskets", scope="shared")
    reader.do("/lexicon/block", term="Zorvex", related="vendor", scope="shared")
    reader.do("/memories/erase", ids=[stored["id"]])
    assert list(Association.objects.values_list("kind", "term", "related")) == [("removed", "", "")]
    assert "1 pair whose words were erased" in reader.see("/lexicon")


def test_hints_show_previews_and_unknown_terms_within_ones_scopes(ana, bud, eli):
    bud.remember(TEACHING[0])
    shown = Reader(ana).see("/lexicon/hints", terms="compiler, zeppelin")
    assert TEACHING[0] in shown and 'warn">zeppelin' in shown
    assert TEACHING[0] not in Reader(eli).see("/lexicon/hints", terms="compiler")


def test_a_link_is_added_removed_and_brought_back(browse, ana):
    page = browse(ana, "/lexicon")
    page.get_by_role("button", name="Add a link").click()
    page.get_by_label("Word or phrase").fill("k8s")
    page.get_by_label("Goes with").fill("Kubernetes")
    page.get_by_label("Private").check()
    page.get_by_role("button", name="Link them").click()
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("No links yet")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    page.get_by_role("link", name="Kubernetes").click()
    expect(page.get_by_role("dialog")).to_contain_text("somebody added it")
    assert [link["term"] for link in ok(ana.get("/lexicon"))["results"]] == ["k8s"]


def test_of_equally_strong_links_the_one_with_more_evidence_comes_first(ana, bud):
    bud.remember_all(UNRELATED[:3])
    taught = list(Memory.objects.all())
    place = {"team": taught[0].team, "scope": taught[0].scope}
    for term, support in (("walrus", 3), ("quince", 2)):
        link = Association.objects.create(**place, kind="learned", term=term, related="x", pair_key=term)
        for memory in taught[:support]:
            link.sources.create(team=memory.team, memory=memory, revision=memory.revision)
    shown = Reader(ana).see("/lexicon")
    assert shown.index("walrus") < shown.index("quince")
