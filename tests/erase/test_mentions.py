import pytest
from hypothesis import given
from hypothesis import strategies as st

from erase.mentions import Mentions

MARTA = "Marta Zorblatt"


@pytest.mark.parametrize(
    ("name", "text", "blanked"),
    [
        (MARTA, "Ask Marta Zorblatt's son, or MARTA  ZORBLATT.", "Ask [erased]'s son, or [erased]."),
        (MARTA, "Grüße an Márta\nZorblätt!", "Grüße an [erased]!"),
        (MARTA, "Ma\u0301rta\u00a0Zor\u00adblatt ß", "[erased] ß"),
        (MARTA, "call-marta-zorblatt_2 marta.zorblatt@x.test", "call-[erased]_2 [erased]@x.test"),
        (MARTA, "@MartaZorblatt /u/Marta%20Zorblatt **Marta** Zorblatt", "@[erased] /u/[erased] **[erased]"),
        (MARTA, "No answer from Marta…", "No answer from [erased]…"),
        (MARTA, "请联系Marta Zorblatt女士", "请联系[erased]女士"),
        ("Jürgen Weiß", "JURGEN WEISS and Juergen Weiss", "[erased] and [erased]"),
        ("Seán O'Brien", "Sean O’Brien, sean-obrien", "[erased], [erased]"),
        ("Søren O'Dwyer", "Søren K. O'Dwyer signed, Søren K O'Dwyer too", "[erased] signed, [erased] too"),
        ("Søren O'Dwyer", "O'Dwyer, Søren: room 4", "[erased]: room 4"),
        ("Søren O'Dwyer", "/files/S%C3%B8ren%20O%27Dwyer.pdf", "/files/[erased].pdf"),
        (MARTA, "Marta A.B. Zorblatt, marta.k.zorblatt@x.test", "[erased], [erased]@x.test"),
        (MARTA, "100% ?to=%2FZorblatt%2C+Marta&b=Marta%2520Zorblatt", "100% ?to=%2F[erased]&b=[erased]"),
        ("Anna van der Berg", "VAN DER BERG, Anna", "[erased]"),
        ("田中", "/%E7%94%B0%E4%B8%AD/", "/[erased]/"),
        ("J. R. Smith", "J. R. Smith, J.R. Smith, JR Smith", "[erased], [erased], [erased]"),
        ("田中 花子", "昨日田中花子さんが来た", "昨日[erased]さんが来た"),
        ("김민수", "김민수가 왔다", "[erased]가 왔다"),
        ("สมชาย", "คุณสมชายมาแล้ว", "คุณ[erased]มาแล้ว"),
        ("Ольга Ким", "ОЛЬГА КИМ звонила", "[erased] звонила"),
    ],
)
def test_a_whole_name_is_found_however_it_is_written(name, text, blanked):
    assert Mentions(name).blank(text) == blanked


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (MARTA, "Martan Zorblatt, Marta Zorblattsson and Smarta Zorblatt"),
        (MARTA, "I met Marta. Zorblatt is a town."),
        (MARTA, "Marta, Zorblatt and Klein"),
        (MARTA, "Hans Zorblatt, Marta Klein"),
        (MARTA, "Marta y Zorblatt, but Marta met Ms Zorblatt"),
        ("Don", "I don't like London"),
        ("customer-4", "customer-42"),
        ("राम", "रामायण"),
        ("a.*", "anything at all"),
    ],
)
def test_part_of_another_word_is_no_mention(name, text):
    assert not Mentions(name).are_in(text)


def test_an_alias_within_anothers_name_is_theirs():
    mentions = Mentions(MARTA, ["Marta", "Zorblatt"], ["Hans Zorblatt"])
    text = "Marta met Marta Klein, Hans Zorblatt, Dr Zorblatt and Marta Zorblatt"
    assert mentions.blank(text) == "[erased] met Marta Klein, Hans Zorblatt, Dr [erased] and [erased]"


@given(st.text(), st.text())
def test_what_stands_around_a_name_is_kept(before, after):
    assert Mentions(MARTA).blank(f"{before}(Márta Zorblatt) {after}") == f"{before}([erased]) {after}"
