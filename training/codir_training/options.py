"""What a training run can be told, and what each recipe does when it is not."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from codir.errors import InvalidInput

_BY_RECIPE: dict[str, dict[str, Any]] = {
    "default": {"backbone": "dinov2-small", "epochs": 6, "learning_rate": 3e-3, "rho": 0.03},
    "paper": {"backbone": "resnet18", "epochs": 20, "learning_rate": 3e-3, "rho": 0.03},
}


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    recipe: Literal["default", "paper"]
    backbone: str
    epochs: PositiveInt
    fewest_steps: PositiveInt = 1
    learning_rate: PositiveFloat
    rho: PositiveFloat
    batch_size: PositiveInt = 64
    image_size: PositiveInt | None = None  # The backbone's own.
    pretrained: bool = True
    copies: PositiveInt = 2
    keep_patches: Annotated[float, Field(gt=0, le=1)] | None = None  # The backbone's own.
    context_from: Literal["captions", "classes", "words"] | None = None  # The best to hand.
    environments: PositiveInt = 300  # n_e
    context_labels: PositiveInt = 300  # n_l
    most_labels: PositiveInt = 40  # R
    rank: PositiveInt = 5
    vocabulary: bool = False
    seed: NonNegativeInt = 0

    @classmethod
    def of(cls, recipe: str = "default", **given: object) -> Self:
        """Return the recipe's defaults, overridden by every given value that is not None."""
        chosen = {name: value for name, value in given.items() if value is not None}
        if "epochs" not in chosen:  # A handful of photos would get a handful of steps.
            chosen["fewest_steps"] = 100
        try:
            return cls.model_validate({"recipe": recipe} | _BY_RECIPE.get(recipe, {}) | chosen)
        except ValidationError as error:
            first = error.errors()[0]
            flag = str(first["loc"][0]).replace("_", "-")
            raise InvalidInput(f"--{flag} cannot be {first['input']}. {first['msg']}.") from None
