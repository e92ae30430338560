"""A bundle's manifest: all that the service knows about a model."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from codir.runtime.bundle.migrations import MANIFEST_FORMAT
from codir.runtime.bundle.slices import CheckpointSlice

Method = Literal["calibrated", "paper"]
Precision = Literal["int8", "fp16", "fp32"]
ContextSource = Literal["captions", "classes", "model-labelled words"]

_CONTEXT = "The `context` of a search that gives none, where the labels explain the photo well"


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class KnownLabel(Frozen):
    name: str
    parent: str | None = None


class Backbone(Frozen):
    """The pretrained network that a model was built on."""

    name: str
    revision: str | None = None
    borrowed: dict[str, str] = Field(
        default={},
        description="SHA-256 by name of the files that a thin bundle downloads",
    )
    parts: dict[str, CheckpointSlice] = Field(
        default={}, description="What each of the bundle's networks needs of the weights' file"
    )


class Facet(Frozen):
    """Words of the vocabulary that compete for a photo."""

    floor: float = Field(description="The cosine that a word must pass")
    reach: float = Field(description="How far it may lie behind the best entry of any facet")
    tie: float = Field(description="How far it may lie behind the best entry of this one")
    overrules: tuple[float, float] = Field(
        default=(-1, -1),
        description="Where the model's labels explain a photo less than this, a sure word drops "
        "those of its own facet; and those of any other",
    )
    rivals: int = Field(description="How many phrases compete too, and name nothing")
    words: dict[str, str | None] = Field(description="Each with its parent")


class Environments(Frozen):
    """How the paper's environments were sampled, and from which context labels."""

    count: int
    most_labels: int
    source: ContextSource
    labels: list[str]


class Ranking(Frozen):
    """How the parts of a search vector are weighed."""

    space: Literal["labels", "look"] = Field(
        description="Whether photos are compared by embedding too"
    )
    context: float = Field(description=_CONTEXT)
    push: float = Field(default=0, description="How far past an edit a query by labels goes")
    group_weight: float = Field(description="What a group label counts beside a plain one")
    words: float = Field(default=0, description="What free text and other words count")


class Training(Frozen):
    data: str
    images: int
    held_out: int = Field(description="How many of the images the scores were measured on")
    options: dict[str, str | int | float | bool | None]


class Facts(Frozen):
    """What a model is and what it can do."""

    id: str = Field(description="A hash of what was trained, whatever runs it")
    name: str
    exclusive: bool = Field(description="Whether a photo has at most one label")
    methods: list[Method]
    default_method: Method
    heatmaps: bool
    regions: bool = Field(
        default=False,
        description="Whether a box finds and teaches any thing, and not only the model's labels",
    )
    text: bool = Field(description="Whether it takes free text, and edits on any words")
    image_size: int = Field(description="Photos are squashed to a square with this side")
    rank: int
    vector_size: int
    scores: dict[str, float] = Field(description="On photos held out of its training")


class Description(Facts):
    """A trained model, apart from the files that it is exported to."""

    encoder_id: str = Field(
        description="A hash of what records depend on. A move to a model with the same keeps them."
    )
    labels: list[KnownLabel]
    ranking: Ranking
    environments: Environments
    backbone: Backbone
    training: Training
    vocabulary: dict[str, Facet] = {}


class Manifest(Description):
    format_version: int = MANIFEST_FORMAT.version
    files: dict[str, str] = Field(description="SHA-256 by name of the bundle's other files")


class Moving(Frozen):
    name: str = Field(description="The model that the collection is moving to")
    done: int = Field(description="How many of its images that model has read")
    total: int


class TowerState(Frozen):
    """Only free text needs the text tower, and waits until it is ready."""

    state: Literal["ready", "loading", "waiting", "failed"] = Field(
        description="When it is waiting or has failed, the next free text gets it"
    )
    done: int = Field(description="Bytes downloaded")
    total: int = Field(description="Bytes in all, or 0 where that is not known")


class Card(Facts):
    """The model in use, and what really runs it."""

    backbone: str
    trained_on: str
    context: float = Field(description=_CONTEXT)
    look: bool = Field(default=False, description="Whether teaching and duplicates work")
    newer: str | None = Field(default=None, description="A shipped model that betters this copy")
    moving: Moving | None = None
    move_error: str | None = Field(default=None, description="Why the last move failed")
    words: int = Field(default=0, description="How many its vocabulary has")
    text_tower: TowerState | None = Field(default=None, description="Null without a text side")
    provider: str
    precision: Precision
