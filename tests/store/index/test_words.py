import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codir.store.index import words

TRICKY = "aAsS1 '\u2019._-\u00df\u0130\u03c2\u0301\u0316\u200d\u00a0東京は\u3099ﾊ🎂"
texts = st.text() | st.text(TRICKY)


def finds(query, text):
    return bool(words.sought(query)) and words.stored(text).issuperset(words.sought(query))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Straße", "STRASSE"),
        ("Tromsø Ærø", "tromso aero"),
        ("Łódź", "lodz"),
        ("E\u0301te\u0301", "été"),
        ("İstanbul Diyarbak\u0131r", "istanbul DIYARBAKIR"),
        ("Đà Nẵng", "da nang"),
        ("Οδυσσέας", "ΟΔΥΣΣΕΑΣ"),
        ("Ёлка", "елка"),
        ("שָׁלוֹם", "שלום"),
        ("مُحَمَّد", "محمد"),
        ("Anna\u2019s dog", "dog, 'Anna'"),
        ("Hawai\u02bbi", "hawaii"),
        ("Nike™ ﬁsh", "nike fish"),
        ("Donau\u00adschiff", "donauschiff"),
        ("\uff29\uff2d\uff27 ٢٠١٩", "img_2019"),
        ("ﾊﾞｽ", "バス"),
        ("\u2764\ufe0f", "\u2764"),
    ],
)
def test_two_spellings_find_each_other(one, other):
    assert finds(one, other) and finds(other, one)


@pytest.mark.parametrize(
    ("text", "found_by", "not_by"),
    [
        ("O'Brien's", ["brien", "OBrien", "obriens", "O'Brien"], ["s", "brie"]),
        ("l'été", ["ete"], ["et"]),
        ("DSC1234", ["dsc1234", "DSC_1234", "1234"], ["123"]),
        ("a dog and 4 cats", ["cats a"], ["A4", "cat"]),
        ("2019年在北京的故宫", ["北京", "故宫 2019", "宫"], ["南京", "京北"]),
        ("東京のタワーとバス", ["東京タワー", "バス"], ["京都", "パス", "ハス"]),
        ("서울에서", ["서울"], ["부산", "소"]),
        ("แมวสีดำ", ["แมว", "ดำ"], ["หมา"]),
        ("काला कुत्ता", ["काला"], ["कल", "काल"]),
        ("party🎂🎉", ["party", "🎉"], ["🐶"]),
    ],
)
def test_a_text_is_found_by_its_words_and_no_others(text, found_by, not_by):
    assert [query for query in found_by + not_by if finds(query, text)] == found_by


@given(texts, texts)
def test_a_text_is_found_by_any_of_its_parts(one, other):
    assert words.stored(f"{one} {other}").issuperset(words.sought(one) + words.sought(other))


@given(texts, st.sampled_from(["NFC", "NFD"]))
def test_the_form_of_accents_does_not_count(text, form):
    assert words.sought(unicodedata.normalize(form, text)) == words.sought(text)


@given(texts)
def test_splitting_at_spaces_gives_the_words_back(text):
    found = sorted(words.stored(text))
    assert " ".join(found).split() == found and not any("~" in x or "." in x for x in found)


@given(texts)
def test_a_file_is_found_by_its_whole_name(stem):
    name = f"{stem}x.JPG"
    indexed = set(words.of_image([name], {}).split())
    assert any(indexed.issuperset(reading) for reading in words.readings(name))


@pytest.mark.parametrize(
    "part", ["\u0301\u0316", "\u0f71\u0f72", "'", "a1", "a'", ".a", "東"], ids=ascii
)
def test_a_long_and_odd_text_gives_no_more_than_its_length(part):
    text = "x" + part * 100_000
    assert len(words.of_image([text], {"caption": text})) < 10 * len(text)
    assert sum(len(word) for reading in words.readings(text) for word in reading) < 3 * len(text)


def test_a_long_key_is_not_repeated_for_each_word():
    text = " ".join(map(str, range(1000)))
    assert len(words.of_image([], {"\U00020000" * 64: text}).encode()) < 10 * len(text)
