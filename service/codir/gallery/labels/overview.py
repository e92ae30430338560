"""What there is to tell about labels: their counts, their state, and whom to ask about."""

from codir.gallery import stored_images
from codir.gallery.labels.taxonomy import Taxonomy
from codir.gallery.results import LabelCount, LabelCounts, LabelState, Review
from codir.gallery.selection import Conditions
from codir.store.collection import Collection
from codir.store.records import taught
from codir.store.records.queries import Records

MAX_QUESTIONS = 100
_DOUBTED_AMONG = 1000


def counts(collection: Collection, taxonomy: Taxonomy, within: Conditions) -> LabelCounts:
    with collection.database.read() as records:
        tallies, (selection, _) = records.tallies("label"), within.filter(records)
    if within:
        tallies = collection.index().label_counts(selection)
    labels = [_count(taxonomy, x, tallies.get(x, 0)) for x in taxonomy.parents]
    return LabelCounts(labels=labels, off=sorted(taxonomy.off.values()))


def state(records: Records, taxonomy: Taxonomy, name: str) -> LabelState:
    label = taught.find(records, name) if taxonomy.origin(name) != "model" else None
    yes, no = taught.mark_counts(records, name)
    return LabelState(
        **_count(taxonomy, name, records.tally("label", name)).model_dump(),
        description=label.description if label and not label.deleted else None,
        yes=yes,
        no=no,
        ready=label is None or label.ready,
    )


def review(collection: Collection, taxonomy: Taxonomy, name: str, limit: int) -> Review:
    """For a taught label, the images nearest its cut. For the model's, its least sure ones."""
    with collection.database.read() as records:
        label = taught.find(records, name) if name in taxonomy.taught else None
        selection, _ = Conditions([name], [], []).filter(records)
    numbers = label.questions if label else collection.index().page(selection, 0, _DOUBTED_AMONG)
    with collection.database.read() as records:
        found = records.by_numbers(numbers)
    unmarked = [found[x] for x in numbers if x in found and name not in found[x].marks]
    if not label:
        unmarked.sort(key=lambda record: record.labels.get(name, 1))
    return Review(images=[stored_images.image(record) for record in unmarked[:limit]])


def _count(taxonomy: Taxonomy, name: str, count: int) -> LabelCount:
    return LabelCount(
        label=name,
        parent=taxonomy.parents[name],
        count=count,
        origin=taxonomy.origin(name),
        facet=taxonomy.words.get(name),
    )
