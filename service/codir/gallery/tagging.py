"""A photo's encoding, as the answers of `classify` and `embed`."""

from codir.errors import InvalidInput
from codir.gallery.results import Classification, Embedding, Factors, Tag
from codir.runtime.model import Encoding, Model


def classification(
    model: Model,
    encoding: Encoding,
    all: bool,
    threshold: float | None,
    method: str | None,
    explain: bool,
) -> Classification:
    name = model.bundle.manifest.name
    if explain and encoding.heatmaps is None:
        raise InvalidInput(f"The model '{name}' gives no heat maps. Leave out explain.")
    labels = []
    for tag in model.readout.tags(encoding.factors, method, threshold):
        heatmap = None
        if explain and tag.present and encoding.heatmaps is not None:
            heatmap = (
                encoding.heatmaps[model.readout.labels.row(tag.label)]
                .astype(float)
                .round(3)
                .tolist()
            )
        if all or tag.present:
            labels.append(
                Tag(label=tag.label, score=tag.score, present=tag.present, heatmap=heatmap)
            )
    return Classification(model=name, labels=labels)


def embedding(model: Model, encoding: Encoding) -> Embedding:
    factors = encoding.factors
    return Embedding(
        model=model.bundle.manifest.name,
        vector=model.readout.vector(factors, encoding.embedding).tolist(),
        factors=Factors(u=factors.u.tolist(), s=factors.s.tolist(), v=factors.v.tolist()),
    )
