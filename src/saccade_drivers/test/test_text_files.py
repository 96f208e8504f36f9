import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saccade_core.errors import BadInput
from saccade_drivers.text_files import X11_ENCODINGS, decode, less_last_character, text_of

TEXT = 'note = "café € 日本 Ж 🙂"\naction = "k a"\n'


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF8 * 2, "utf-8"),
        (b"", "utf-16-le"),
        (b"", "utf-16-be"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_every_way_of_saving_gives_the_same_text(mark, encoding, newline):
    assert decode(mark + TEXT.replace("\n", newline).encode(encoding), "f") == TEXT


WESTERN = ["à", "café", "5 €", "25°", "µs ± 2", "½ m²", "ÅÄÖ", "“it’s” – so…", "blåbær"]
OTHERS = ["Ж", "日本", "门开着", "문이 열려", "πόρτα", "الباب مفتوح", "ประตูเปิด", "🙂", "→ ≤ ∞"]


@pytest.mark.parametrize("form", ["{}", "A={}\n", '[[watch]]\ntext = "{}"\n'])
def test_short_texts_are_read_right_though_statistics_cannot_tell(form):
    for words in WESTERN + OTHERS:
        for encoding in ["utf-8", "utf-8-sig", "utf-16", *["cp1252"] * (words in WESTERN)]:
            assert decode(form.format(words).encode(encoding), "f") == form.format(words)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\x1a\ufeff")))
def test_what_saccade_writes_reads_back(text):
    assert decode(text.encode(), "f") == text


@pytest.mark.parametrize("limit", range(12, 16))
def test_a_title_that_is_cut_in_a_character_keeps_the_others(limit):
    cut = less_last_character("Tür 日本🙂語".encode()[:limit])
    assert text_of(cut, X11_ENCODINGS) == "Tür 日本"


def test_a_mark_is_dropped_though_a_windows_1252_line_was_added():
    assert decode(codecs.BOM_UTF8 + b"A=1\n# caf\xe9\n", "f") == "A=1\n# café\n"


def test_joined_files_lose_the_mark_between_them():
    assert decode("a\n".encode("utf-8-sig") + "b\n".encode("utf-8-sig"), "f") == "a\nb\n"


@pytest.mark.parametrize(
    "data",
    [
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        "one\ntwo".encode("utf-16")[:-1],
        "one".encode("utf-32"),
        b"# Notes\nThe cat is fine.\n\0",
        b'[[watch]]\ntext = "a door"\n\0\0',
    ],
)
def test_what_is_not_text_is_refused(data):
    with pytest.raises(BadInput, match=r"^f: is not text"):
        decode(data, "f")


@given(st.binary())
def test_any_bytes_give_clean_text_or_a_refusal(data):
    try:
        text = decode(data, "f")
    except BadInput:
        return
    assert "\r" not in text and "\0" not in text
    text.encode()
