"""What a user can ask of a fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

from codir.tabular.results import Method
from codir.tabular.settings import require_one_of


@dataclass(frozen=True)
class FitOptions:
    """Each is empty where the user left it open."""

    target: str | None = None
    ignore: tuple[str, ...] = ()
    method: Method | None = None

    @classmethod
    def of(
        cls, target: str | None, ignore: str | Sequence[str], method: Method | None
    ) -> "FitOptions":
        if method is not None:
            require_one_of("method", method, get_args(Method))
        return cls(target, _several(ignore), method)

    @property
    def columns(self) -> list[str]:
        """Those that the options name."""
        return list(filter(None, [self.target, *self.ignore]))

    def given(self) -> dict[str, Any]:
        return {option: value for option, value in vars(self).items() if value}


def _several(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
