"""A query parameter that a route does not know is an error, so a typo never passes in silence."""

from difflib import get_close_matches

from fastapi import Request, params
from fastapi.dependencies.utils import get_flat_params

from codir.errors import InvalidInput


async def refuse_unknown(request: Request) -> None:
    if not request.scope["query_string"]:
        return
    route = request.scope["route"]
    known = [
        field.alias
        for field in get_flat_params(route.dependant)
        if isinstance(field.field_info, params.Query)
    ]
    for name in request.query_params:
        if name not in known:
            guess = "".join(
                f" Did you mean `{near}`?" for near in get_close_matches(name, known, 1)
            )
            raise InvalidInput(
                f"Unknown parameter `{name}`.{guess} "
                f"{request.method} {route.path_format} takes {', '.join(known) or 'none'}."
            )
