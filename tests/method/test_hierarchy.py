import numpy as np
import pytest

from codir.method.hierarchy import spread_edit

DOG, CAT, CHAIR, PERSON, ANIMAL, FURNITURE = range(6)
PARENTS = np.array([ANIMAL, ANIMAL, FURNITURE, -1, -1, -1])


@pytest.mark.parametrize(
    ("shown", "add", "remove", "added", "removed"),
    [
        ({DOG, ANIMAL}, {CAT}, {DOG}, {CAT, ANIMAL}, {DOG}),
        ({DOG, ANIMAL}, {CHAIR}, {DOG}, {CHAIR, FURNITURE}, {DOG, ANIMAL}),
        ({DOG, CAT, ANIMAL}, set(), {DOG}, set(), {DOG}),
        ({DOG, ANIMAL}, set(), {ANIMAL}, set(), {DOG, CAT, ANIMAL}),
        ({DOG, ANIMAL}, {CAT}, {ANIMAL}, {CAT, ANIMAL}, {DOG}),
        (set(), set(), {DOG}, set(), {DOG}),
        ({DOG, ANIMAL}, {PERSON}, set(), {PERSON}, set()),
    ],
)
def test_groups_follow_their_members(shown, add, remove, added, removed):
    present = np.isin(np.arange(6), list(shown))
    assert spread_edit(add, remove, present, PARENTS) == (added, removed)
