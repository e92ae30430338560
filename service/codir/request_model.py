"""The base of the request models, which the routes, the Python API and the shell share."""

from collections.abc import Iterable, Mapping
from typing import Any, Self, get_origin

from annotated_types import Ge, Le
from pydantic import BaseModel, ConfigDict, ValidationError

from codir.errors import CodirError, InvalidInput


class RequestModel(BaseModel):
    """The options of one kind of request, with their defaults, limits and descriptions."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @classmethod
    def of(cls, **values: Any) -> Self:
        """Build the request, or raise the `CodirError` that says which value is wrong."""
        try:
            return cls.model_validate(values, by_name=True)
        except ValidationError as error:
            cause = error.errors()[0]
        if isinstance(own := cause.get("ctx", {}).get("error"), CodirError):
            raise own
        name = str(cause["loc"][0])
        match cls.model_fields[name].metadata if name in cls.model_fields else []:
            case [Ge(ge=low), Le(le=high)]:
                wanted = f"{name} must be from {low:,} to {high:,}"
            case _:
                wanted = f"`{name}`: {cause['msg']}"
        raise InvalidInput(f"{wanted}, not {cause['input']!r:.80}.")

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any], /, **more: Any) -> Self:
        """Build the request from a function's `locals()`, and from `more`, which overrules them.

        Where a list is wanted, one string or any iterable will do.
        """
        values = {name: arguments[name] for name in cls.model_fields if name in arguments} | more
        for name in values.keys() & cls.list_fields():
            if isinstance(value := values[name], Iterable):
                values[name] = [value] if isinstance(value, str) else list(value)
        optional = {name for name, field in cls.model_fields.items() if field.default is None}
        return cls.of(**{k: v for k, v in values.items() if v is not None or k not in optional})

    @classmethod
    def list_fields(cls) -> set[str]:
        """Return the names of the options that take several values."""
        return {name for name, x in cls.model_fields.items() if get_origin(x.annotation) is list}

    def keywords(self) -> dict[str, Any]:
        """Return the options as the matching Python method takes them."""
        return dict(self)
