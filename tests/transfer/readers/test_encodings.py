"""Encoding detection, on notes in many languages, with the encodings in which Excel and Notepad save them."""

import pytest

from brain_client.cli.stdin import decode
from tests.transfer.readers.helpers import faults, field, only, read
from transfer.importer.records import Remark

NOTES = {
    "english": ("cp1252", "Zoë’s café charges £5 – too much|We said “yes” to the new supplier|Keep the oven at 180°"),
    "german": (
        "cp1252",
        "Die Tür zur Küche schließt nicht|Jürgen möchte früher anfangen|Die Äpfel kosten 3 €",
    ),
    "french": ("cp1252", "La réunion est reportée à jeudi|Hélène préfère le thé très chaud|Ça coûte cher, même à Noël"),
    "spanish": ("cp1252", "Mañana llega el camión de Logroño|¿Quién tiene la llave del almacén?|María pidió más café"),
    "portuguese": ("cp1252", "A reunião não começa às três|João já enviou as informações|Você prefere pão ou maçã?"),
    "italian": ("cp1252", "Lunedì la città è chiusa|Niccolò non può venire più tardi|Il caffè è già pronto"),
    "swedish": ("cp1252", "Mötet är flyttat till måndag|Åsa köper färsk mjölk på vägen|Dörren går inte att låsa"),
    "danish": ("cp1252", "Mødet er flyttet til på lørdag|Søren køber æbler og rødgrød|Døren kan ikke låses"),
    "polish": ("cp1250", "Spotkanie przełożono na środę|Michał woli herbatę z cytryną|Proszę zamknąć drzwi, już późno"),
    "czech": ("cp1250", "Schůzka se přesouvá na čtvrtek|Jiří chce ještě zelený čaj|Dveře do kuchyně nejdou zavřít"),
    "hungarian": ("cp1250", "A megbeszélés hétfőn délelőtt lesz|Győző a zöld teát szereti|A hűtő ajtaja nem záródik"),
    "turkish": ("cp1254", "Toplantı perşembe gününe alındı|Ayşe yeşil çayı çok seviyor|Mutfağın kapısı kapanmıyor"),
    "russian": (
        "cp1251",
        "Встреча перенесена на четверг|Анна любит зелёный чай|Дверь на кухню не закрывается",
    ),
    "ukrainian": (
        "cp1251",
        "Зустріч перенесли на четвер|Олена п’є зелений чай|Двері до їдальні не зачиняються",
    ),
    "greek": (
        "cp1253",
        "Η συνάντηση μεταφέρθηκε την Πέμπτη|Η Άννα προτιμά πράσινο τσάι|Η πόρτα δεν κλείνει",
    ),
    "hebrew": ("cp1255", "הפגישה נדחתה ליום חמישי|דנה מעדיפה תה ירוק בלי סוכר|הדלת של המטבח לא נסגרת"),
    "arabic": ("cp1256", "تم تأجيل الاجتماع إلى يوم الخميس|ليلى تفضل الشاي الأخضر بدون سكر|باب المطبخ لا يغلق"),
    "thai": ("cp874", "การประชุมเลื่อนไปเป็นวันพฤหัสบดี|สมชายชอบดื่มชาเขียว|ประตูห้องครัวปิดไม่ได้"),
    "chinese": ("gbk", "会议改到星期四上午十点|小王喜欢喝绿茶，不加糖|厨房的门关不上了，请找人来修"),
    "taiwanese": ("cp950", "會議改到星期四上午十點|小王喜歡喝綠茶，不加糖|廚房的門關不上了，請找人來修"),
    "japanese": ("cp932", "会議は木曜日に変更になりました|田中さんは緑茶が好きです|キッチンのドアが閉まりません"),
    "korean": ("cp949", "회의가 목요일로 변경되었습니다|민수는 녹차를 좋아합니다|부엌 문이 닫히지 않습니다"),
}
# The library finds these no more garbled when it reads them as Windows-1252.
LIKE_WESTERN = {"czech", "hungarian", "turkish"}
SHAPES = ("log", "short table", "long table", "mostly English")


def saved(language, shape):
    """A file's name and text, and the notes in it."""
    notes = NOTES[language][1].split("|")
    if shape == "log":
        return "2026-03-15.md", "".join(f"- {note}\r\n" for note in notes), notes
    if shape == "long table":
        notes *= 60
    elif shape == "mostly English":
        notes = [each for note in notes for each in [*["The backup finished without errors"] * 30, note]]
    return "a.csv", "date;note\r\n" + "".join(f"2026-03-15;{note}\r\n" for note in notes), notes


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("language", NOTES)
def test_files_and_standard_input_are_read_rightly(language, shape):
    name, text, notes = saved(language, shape)
    for encoding in ["utf-8", "utf-8-sig", "utf-16", *([] if language in LIKE_WESTERN else [NOTES[language][0]])]:
        records = read(text.encode(encoding), name)
        assert (field("content", records), faults(records)) == (notes, {})
        assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("language", sorted(NOTES.keys() - {"thai"}))
def test_utf_16_needs_no_mark(language, encoding):
    name, text, notes = saved(language, "short table")
    assert field("content", read(text.encode(encoding), name)) == notes
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_few_western_words_are_never_misread(encoding):
    lines = [note for saved_in, notes in NOTES.values() if saved_in == "cp1252" for note in notes.split("|")]
    for text in [*lines, "£5", "é", "it’s done", "São Paulo", "smørbrød", "Müller", "à demain", "hyvää päivää"]:
        assert decode(text.encode(encoding)) == text


def test_the_report_names_an_encoding_that_was_guessed():
    name, text, _ = saved("russian", "short table")
    [remark] = only(Remark, read(text.encode("cp1251"), name))
    assert "cp1251" in remark.text
    assert only(Remark, read(text, name)) == []


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_file_that_is_cut_inside_a_character_keeps_its_encoding(encoding):
    name, text, notes = saved("chinese", "short table")
    records = read(text.encode(encoding)[:-3], name)
    assert field("content", records)[:2] == notes[:2]
    assert "replaced by" in faults(records)["line 4"]
