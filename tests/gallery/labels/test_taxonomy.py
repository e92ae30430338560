"""The linear walks over parents, against the plain quadratic rules."""

import random
from itertools import takewhile

import pytest

from codir.gallery.labels.taxonomy import Taxonomy
from codir.runtime.bundle.files import Bundle
from codir.runtime.readout.readout import Readout
from codir.store.records.taught import TaughtLabel


@pytest.fixture(scope="module")
def readout(words_bundle):
    bundle = Bundle.find(words_bundle)
    return Readout(bundle.manifest, bundle.arrays)


def by_the_rules(taxonomy, found, marks):
    refused = {label for label, yes in marks.items() if not yes}
    granted = {label: 1.0 for label, yes in marks.items() if yes}
    gone = {x for x in found if refused & {x, *taxonomy.ancestors(x)}}
    groups = {group for x in gone for group in taxonomy.ancestors(x)}
    gone |= groups - taxonomy.objects - taxonomy.taught.keys()
    labels = {x: score for x, score in found.items() if x not in gone} | granted
    for label, score in list(labels.items()):
        for group in takewhile(lambda x: x not in refused, taxonomy.ancestors(label)):
            if group not in labels or label in taxonomy.taught or label in granted:
                labels[group] = max(labels.get(group, 0), found.get(group, 0), score)
    return labels


def test_marks_and_groups_follow_the_rules_under_any_parents(readout):
    chance = random.Random(0)
    own, taught = [*Taxonomy(readout).parents], [f"taught {n}" for n in range(12)]
    for _ in range(500):
        # Drawn at will, so that many have cycles.
        labels = [TaughtLabel(x, chance.choice([*own, *taught * 3, None])) for x in taught]
        taxonomy = Taxonomy(readout, labels)
        found = {x: chance.randint(51, 99) / 100 for x in own + taught if chance.random() < 0.4}
        marks = {x: chance.random() < 0.4 for x in chance.sample(own + taught, 4)}
        assert taxonomy.apply_marks(found, marks) == by_the_rules(taxonomy, found, marks)


def test_a_chain_is_walked_in_steps_that_grow_with_its_length(readout):
    class Counting(dict):
        steps = 0

        def get(self, key):
            self.steps += 1
            return super().get(key)

    names = [f"link {n}" for n in range(1000)]
    taxonomy = Taxonomy(readout, [*map(TaughtLabel, names, [None, *names])])
    taxonomy.parents = Counting(taxonomy.parents)
    found = {name: 0.5 + n / 2000 for n, name in enumerate(names)}
    assert taxonomy.apply_marks(found, {"link 500": False}).keys() == {*names[:500]}
    assert taxonomy.parents.steps < 10 * len(names)
