"""Where in a hit the thing is that a search asks for."""

import numpy as np

from codir.gallery import locating, stored_images
from codir.gallery.collection import Collection
from codir.gallery.labels.taxonomy import Taxonomy
from codir.gallery.locating import Place
from codir.gallery.results import Located
from codir.gallery.search.photo import QueryPhoto
from codir.gallery.search.planning import Plan
from codir.method.subjects import shared_labels
from codir.runtime.readout.query import Intent
from codir.runtime.readout.readout import Readout

_MOSTLY = 0.5  # The share from which one of the model's objects is what is sought.


def locate(
    collection: Collection, taxonomy: Taxonomy, photo: QueryPhoto | None, plan: Plan, id: str
) -> Located | None:
    """Return where the stored image `id` has what is sought, or None if that cannot be told."""
    with collection.database.read() as records:
        record = stored_images.find(records, id)
    labels, direction = _sought(taxonomy, photo, plan)
    # The network looks somewhere even for an object that is absent.
    label = next((x for x in labels if x in record.labels or x in taxonomy.words), None)
    if not collection.model.description.heatmaps or (label is None and direction is None):
        return None
    patches = locating.stored_patches(collection, record)
    found = None
    if label:
        found = locating.place(taxonomy, patches, label, record.upright_boxes.get(label, []))
    if found is None and direction is not None:
        found = Place.of(patches.direction_heatmap(direction))
    return Located(id=record.id, **found.fields()) if found else None


def _sought(
    taxonomy: Taxonomy, photo: QueryPhoto | None, plan: Plan
) -> tuple[list[str], np.ndarray | None]:
    """Return the labels that a search is after, the main one first, and failing them a direction.

    A thing comes before a setting: for this dog in snow, it is the dog.
    """
    intent, readout = plan.intent, taxonomy.readout
    if intent.region is not None and photo and photo.boxed:
        return [*filter(None, [photo.boxed.label])], intent.region.embedding
    things = [x for x in plan.added if taxonomy.is_thing(x) or x in taxonomy.groups]
    if intent.description is not None:
        meant = _main_object(readout, readout.objects_meant(intent.description))
        return [*plan.added, *meant], intent.description - readout.mean_text
    if intent.toward and not (things or intent.restyles):
        return plan.added, intent.toward[0].direction
    if things or intent.restyles:
        return [*things, *plan.kept, *plan.added], None
    if intent.like:
        return _shared_object(readout, intent), None
    return [*(photo.subject if photo and not plan.removed else ())][:1], None


def _shared_object(readout: Readout, intent: Intent) -> list[str]:
    """Return the object that the liked examples share, if there is one."""
    liked, unliked = (
        np.reshape([readout.scores(x.factors) for x in photos], (-1, len(readout.labels.names)))
        for photos in (intent.like, intent.unlike)
    )
    return _main_object(readout, shared_labels(liked, unliked, ~readout.labels.is_group))


def _main_object(readout: Readout, shares: np.ndarray) -> list[str]:
    return [readout.labels.names[row] for row in np.flatnonzero(shares > _MOSTLY)]
