"""What can go wrong for a user. Each message names the cause and the way out."""


class CodirError(Exception):
    """Base of every error that codir raises on purpose."""


class InvalidInput(CodirError, ValueError):
    """A parameter, label, table or folder that cannot be used as given."""


class UnreadableFile(InvalidInput):
    """Bytes that are not an image or a table of a supported kind."""


class TooLarge(InvalidInput):
    """Input past a stated limit."""


class Conflict(InvalidInput):
    """A request that something already stored stands in the way of."""


class NotFound(CodirError, LookupError):
    """No such image or table model."""


class Unavailable(CodirError):
    """The model, the index or the disk cannot be used right now."""
