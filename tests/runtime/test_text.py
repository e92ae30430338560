"""Against the publisher's own tokenizer, which these tests download once."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from codir.runtime.bundle.cache import Cache
from codir.runtime.bundle.files import Bundle
from codir.runtime.bundle.manifest import KnownLabel
from codir.runtime.readout.labels import Labels
from codir.runtime.text import Tokeniser
from codir.settings import Settings


@pytest.fixture(scope="module")
def ours():
    return Tokeniser(Cache(Settings().cache_dir).tokenizer(Bundle.find("accurate")), 64)


@pytest.fixture(scope="module")
def publishers():
    backbone = Bundle.find("accurate").manifest.backbone
    return AutoTokenizer.from_pretrained(backbone.name, revision=backbone.revision)


@given(text=st.text(st.characters(codec="utf-8", exclude_characters="<"), max_size=200))
@example(text="A photo of Two Cats, 2 m away.")
@example(text="un héron  au bord de l'eau 🦊 雪の中の狐")
@example(text="very " * 100)
def test_text_is_tokenised_as_its_publisher_does(ours, publishers, text):
    expected = publishers(text.lower(), padding="max_length", max_length=64, truncation=True)
    assert ours(text).ids == expected["input_ids"]


def test_a_typed_control_token_stays_text(ours, publishers):
    assert ours("<eos> fox").ids.count(publishers.eos_token_id) == 1


@given(st.text("abc", min_size=1, max_size=4), st.text("abc", max_size=5))
def test_one_typo_is_one_letter_added_dropped_changed_or_swapped(label, typed):
    splits = [(label[:i], label[i:]) for i in range(len(label) + 1)]
    near = {a + x + b[n:] for a, b in splits for x in ["", *"abc"] for n in (0, 1)}
    near |= {a + b[1] + b[0] + b[2:] for a, b in splits if len(b) > 1}
    found = Labels([KnownLabel(name=label)]).one_typo_from(typed)
    assert bool(found) == (typed in near - {label})
