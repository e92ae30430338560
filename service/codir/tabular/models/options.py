"""What a user can ask of a fit."""

from dataclasses import dataclass
from typing import Any, get_args

from codir.errors import InvalidInput
from codir.tabular.results import Method, Task
from codir.tabular.settings import require_one_of


@dataclass(frozen=True)
class FitOptions:
    """The options of a fit, each empty where it was left open. See docs/tables.md."""

    target: str | None = None
    ignore: tuple[str, ...] = ()
    method: Method | None = None
    task: Task | None = None
    group: str | None = None
    time: str | None = None
    keep_label: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for option, choices in ("method", Method), ("task", Task):
            if (value := getattr(self, option)) is not None:
                require_one_of(option, value, get_args(choices))
        if self.group and self.time:
            raise InvalidInput("Rows are held out by `group` or by `time`. Name one of the two.")

    @property
    def columns(self) -> list[str]:
        """The columns that the options name."""
        return list(filter(None, [self.target, *self.ignore, self.group, self.time]))

    def given(self) -> dict[str, Any]:
        return {option: value for option, value in vars(self).items() if value}


def no_effect(option: str, why: str) -> str:
    return f"`{option}` had no effect: {why}."
