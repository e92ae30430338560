import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from codir.runtime.readout.labels import normalised


@given(st.text(max_size=200))
def test_a_name_is_normalised_as_unicode_says(name):
    assert normalised(name, "NFKC") == unicodedata.normalize("NFKC", name)


def test_a_long_run_of_accents_is_not_sorted_as_a_whole():
    above, below = "\u0301" * 1000, "\u0316" * 1000  # Sorting would put those below first.
    assert normalised(above + below, "NFKC").startswith(above[:500])
