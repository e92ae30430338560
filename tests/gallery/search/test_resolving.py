"""How English and the parameters are read, against the labels and words of `accurate`."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codir import InvalidInput
from codir.gallery.labels.taxonomy import Taxonomy
from codir.gallery.requests import SearchRequest
from codir.gallery.search.resolving import Resolver
from codir.gallery.search.sentences import split_order
from codir.runtime.bundle.files import Bundle
from codir.runtime.readout.readout import Readout


def taxonomy_of(name):
    bundle = Bundle.find(name)
    return Taxonomy(Readout(bundle.manifest, bundle.arrays))


ACCURATE, SMALL = taxonomy_of("accurate"), taxonomy_of("small")
DOG_PHOTO = "dog", "couch", "car", "person"


def resolved(text="", photo=DOG_PHOTO, taxonomy=ACCURATE, **parameters):
    resolver = Resolver(taxonomy, bool(photo), photo, photo)
    return resolver.resolve(SearchRequest.of(**parameters), text)


def read(*arguments, **options):
    """The edits in brief: +added, -removed, =kept, "text", and label/phrase for a refinement."""
    edits = resolved(*arguments, **options)
    terms = [("+", x) for x in edits.add] + [("-", x) for x in edits.remove]
    parts = [
        sign + "/".join(filter(None, [x.label, x.phrase and f"({x.phrase})"])) for sign, x in terms
    ]
    return " ".join(
        [*parts, *(f"={x}" for x in edits.keep), *([repr(edits.text)] * bool(edits.text))]
    )


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


@pytest.mark.parametrize(
    "text",
    lines("""
    a cat instead of the dog
    this scene, but a cat instead of the dog
    This photo, but with a cat instead of the dog.
    the same picture but with cats instead of dogs
    same, but a cat in place of the dog
    I'd like a cat rather than a dog, please
    a cat as opposed to a dog
    instead of the dog, a cat
    instead of a dog show a cat
    instead of the dog a cat
    rather than the dog, I want a cat
    replace the dog with a cat
    Replace dog by cat!
    can you replace the dog with a cat?
    swap the dog for a cat
    swap out the dog for a cat
    swap the dog out for a cat
    swap in a cat for the dog
    switch dog to cat
    change the dog into a cat
    change from dog to cat
    exchange the dog for a cat
    trade the dog for a cat
    turn the dog into a cat
    substitute a cat for the dog
    substitute the dog with a cat
    the dog replaced by a cat
    with the dog swapped for a cat
    the dog should be replaced with a cat
    the dog becomes a cat
    the dog should be a cat
    what if the dog were a cat
    make the dog a cat
    make it a cat
    a cat instead
    a cat where the dog is
    put a cat where the dog was
    a cat in the dog's place
    a cat replacing the dog
    a cat takes the place of the dog
    cat, not dog
    a cat and not a dog
    cat not dog
    not a dog but a cat
    not the dog, a cat
    no dog, just add a cat
    with a cat and no dog
    with a cat but without the dog
    without the dog and with a cat
    remove the dog and add a cat
    take out the dog, put in a cat
    take the dog out and put a cat in its place
    get rid of the dog; add a cat
    lose the dog, add a cat
    add a cat and remove the dog
    I don\u2019t want the dog, I want a cat
    keep everything but swap the dog for a cat
    same photo minus the dog plus a cat
    this, except with a cat instead of a dog
    same thing only with a cat instead
    show the same scene with a cat in place of the dog
    a similar image that has a cat rather than a dog
    shows a cat instead of a dog
    ditch the dog for a cat
    forget the dog, I want a cat
    let the dog be a cat
    dog out, cat in
    dog to cat
    dog -> cat
    dog\u2192cat
    +cat -dog
    a kitty instead of the doggy
    a cat instead of the brown dog on the left
    """),
)
def test_the_ways_of_saying_a_swap(text):
    assert read(text) == read(replace=["dog"], with_=["cat"]) == "+cat -dog"


@pytest.mark.parametrize(
    "text",
    lines("""
    a street without cars
    street with no cars
    a street without any cars in it
    streets that have no cars
    a street that doesn't have cars
    a street where there are no cars
    a street, no cars
    a street but no cars
    a street and not a car in sight
    a street free of cars
    a car-free street
    street minus cars
    street, excluding automobiles
    street -car
    photos of a street w/o cars
    show me a street that does not contain a car
    no cars, just a street
    """),
)
def test_the_ways_of_saying_without(text):
    assert read(text, photo=()) == "+street -car"


@pytest.mark.parametrize(
    ("text", "edits"),
    [
        ("but in snow", "+snow"),
        ("the same at night", "+night"),
        ("make it night", "+night"),
        ("make it snowy", "+snow"),
        ("put the dog on a beach", "+beach =dog"),
        ("change the background to a forest", "+forest"),
        ("in the snow instead of on the beach", "+snow -beach"),
        ("not at night", "-night"),
        ("in the kitchen", "'in the kitchen'"),
        ("on a misty moor at dawn", "'on a misty moor at dawn'"),
        ("in black and white", "+black and white"),
        ("make the car orange", "+car/(orange-coloured car) -car"),
        ("add another dog", "+dog/(two dog)"),
        ("but yellow", "+dog/(yellow dog)"),
        ("in orange", "+dog/(orange dog)"),
        ("with an orange", "+orange"),
        ("two of them", "+dog/(two dogs)"),
        ("two dogs", "+dog/(two dogs)"),
        ("two dogs instead of one", "+dog/(two dogs) -(one)"),
        ("make the car red", "+car/(red car) -car"),
        ("paint the car dark blue", "+car/(dark blue car) -car"),
        ("change the colour of the car to red", "+car/(red car) -car"),
        ("the car in red", "+car/(car in red)"),
        ("a black and white cat instead of the dog", "+cat/(black and white cat) -dog"),
        ("a hot dog instead of the dog", "+hot dog -dog"),
        ("a woman instead of the man", "+person/(woman) -person"),
        ("an okapi instead of the dog", "+(okapi) -dog"),
        ("a cat instead of the dog, in the snow", "+cat +snow -dog"),
        ("a cat instead of the dog and a bed instead of the sofa", "+cat +bed -dog -couch"),
        ("replace the dog with a cat and the sofa with a bed", "+cat +bed -dog -couch"),
        ("without the man in the red shirt", "-person"),
        ("the dog removed", "-dog"),
        ("get the dog off the couch", "-dog"),
        ("replace the dog with nothing", "-dog"),
        ("fewer people", "-person"),
        ("don't remove the dog", "=dog"),
        ("add a cat without removing the dog", "+cat =dog"),
        ("do not change the couch, but make the dog a cat", "+cat -dog =couch"),
        ("remove everything except the dog", "=dog"),
        ("on a bed rather than a couch", "+bed -couch"),
        ("a bed instead", "+bed -couch"),
        ("in snow, keep the okapi", "+snow 'okapi'"),
        ("with nobody in it", "-person"),
        ("in snow, keep the sofa", "+snow =couch"),
        ("the same dog, but on a beach", "+beach =dog"),
        ("Anna Berg", "'anna berg'"),
    ],
)
def test_other_changes_to_a_photo(text, edits):
    assert read(text) == edits


@pytest.mark.parametrize(
    ("text", "edits"),
    [
        ("dogs", "+dog"),
        ("People", "+person"),
        ("a sofa", "+couch"),
        ("knives and forks", "+knife +fork"),
        ("a hot dog", "+hot dog"),
        ("fish and chips without beer", "+fish and chips -beer"),
        ("a road without cars, buses or bikes", "+road -car -bus -bicycle"),
        ("a beach with neither people nor boats", "+beach -person -boat"),
        ("a street without cars at night", "+street +night -car"),
        ("a street with no stop signs", "+street -stop sign"),
        ("a busy street without red cars", "-(red cars) 'a busy street'"),
        ("a street with bikes instead of cars", "+bicycle +street -car"),
        ("anything but dogs", "-dog"),
        ("a photo without people", "-person"),
        ("a horse without a rider", "+horse -person"),
        ("a man without a woman", "-(woman) 'a man'"),
    ],
)
def test_text_without_a_photo(text, edits):
    assert read(text, photo=()) == edits


@pytest.mark.parametrize(
    "text",
    lines("""
    a no parking sign
    no smoking sign on a wall
    a do not enter sign
    a no-entry sign
    no dogs allowed
    a sign that says no cars
    a poster "love not war"
    bus no. 5
    a man trying not to fall
    a man replacing a tyre
    a woman changing a bulb with a friend
    a light switch with a brass plate
    drop of water
    turn signal with stickers
    trade fair for cars
    place mats
    zero gravity
    minus ten degrees
    take out food
    a duty-free shop
    a picture on the wall
    a yellow bus
    a prairie dog
    a dog on a sofa
    a red, white and blue kite
    a small but happy dog
    """),
)
def test_a_description_is_no_edit(text):
    edits = resolved(text, photo=())
    assert (edits.add, edits.remove, edits.text.replace('"', "")) == ([], [], text.replace('"', ""))


@pytest.mark.parametrize(
    ("old", "new", "edits"),
    [
        ("bus", "yellow bus", "+bus/(yellow bus) -bus"),
        ("bus", "yellow", "+bus/(yellow bus) -bus"),
        ("dog", "two dogs", "+dog/(two dogs) -dog"),
        ("dog", "dogs", "+dog/(dogs) -dog"),
        ("dog", "a pair of dogs lying on a sofa", "+dog/(pair of dogs lying on a sofa) -dog"),
        ("banana", "orange", "+orange -banana"),
        ("orange", "green orange", "+orange/(green orange) -orange"),
        ("dog", "baby", "+person/(baby) -dog"),
        ("cat", "rocking horse", "+(rocking horse) -cat"),
        ("sofas", "Beds", "+bed -couch"),
    ],
)
def test_a_parameter_may_refine_a_label(old, new, edits):
    assert read(replace=[old], with_=[new]) == edits


def test_without_a_text_side_the_labels_are_read_and_the_other_words_named():
    edits = resolved("a brown puppy on the sofas of Anna Berg", photo=(), taxonomy=SMALL)
    assert [x.label for x in edits.add] == ["dog", "couch"]
    assert (edits.text, edits.unread) == ("brown Anna Berg", ["brown", "Anna", "Berg"])
    edits = resolved("a fox instead of the dog", taxonomy=SMALL)
    assert (edits.add, edits.remove[0].label, edits.unread) == ([], "dog", ["fox"])
    with pytest.raises(InvalidInput, match="no label 'fox'"):
        resolved(taxonomy=SMALL, add=["fox"])


def test_a_literal_text_is_taken_whole():
    assert read("cat, not dog", literal=True) == "'cat, not dog'"


@pytest.mark.parametrize(
    "asked",
    [
        {"text": "a dog without dogs"},
        {"text": "a couch instead of the sofa"},
        {"text": "no cat", "add": ["cats"]},
        {"keep": ["dog"], "remove": ["dog"]},
    ],
)
def test_edits_that_contradict_each_other_are_refused(asked):
    with pytest.raises(InvalidInput, match="and removed"):
        resolved(**asked)


def test_the_order_may_end_the_text():
    assert split_order("beach, newest first") == ("beach", "-taken_at")
    assert split_order("dogs Oldest first.") == ("dogs", "taken_at")
    assert split_order("newest first") == ("", "-taken_at")


WORDS = 'a the no not with without and but , . instead of replace make it dog cats red -> " in -'


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=12).map(" ".join),
    st.sampled_from([(), DOG_PHOTO]),
    st.sampled_from([ACCURATE, SMALL]),
)
def test_any_text_gives_known_labels_and_real_phrases_or_a_clear_error(text, photo, taxonomy):
    try:
        edits = resolved(text, photo, taxonomy)
    except InvalidInput as error:
        assert "and removed" in str(error)
        return
    for term in edits.add + edits.remove:
        assert term.word.strip() and (term.label is None or term.label in taxonomy.parents)
