"""The class of every route: what it checks and prepares before FastAPI parses a request."""

import json
from collections import Counter
from collections.abc import Callable, Coroutine, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar, get_origin

from fastapi import APIRouter, Query, Request, Response, params
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute
from pydantic_core import from_json
from starlette.datastructures import MutableHeaders

from codir.api.callers import need_of
from codir.api.requests.body import FileForm
from codir.errors import InvalidInput, TooLarge

T = TypeVar("T")
# `query: Params[SearchRequest]` gives a route the model's fields as its query parameters.
Params = Annotated[T, Query()]


def new_router(tag: str, prefix: str = "") -> APIRouter:
    """Return a router of strict routes, which /docs lists under `tag`."""
    return APIRouter(tags=[tag], prefix=prefix, route_class=StrictRoute)


class StrictRoute(APIRoute):
    """Refuses unknown and repeated parameters, and reads a JSON body under any content type."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.openapi_extra = {"x-access": need_of(self.endpoint)}
        for dependency in self.dependant.dependencies:
            if isinstance(dependency.call, FileForm):
                self.openapi_extra |= {"requestBody": dependency.call.spec()}

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()
        repeatable = {
            field.alias: get_origin(field.field_info.annotation) is list
            for field in get_flat_params(self.dependant)
            if not isinstance(field.field_info, params.Path)
        }
        body_model: Any = self.body_field and self.body_field.field_info.annotation

        async def handle(request: Request) -> Response:
            self._check_query(request, repeatable)
            if body_model:
                request = await _with_json(request, body_model.max_bytes)
            return await handler(request)

        return handle

    def _check_query(self, request: Request, repeatable: Mapping[str, bool]) -> None:
        """Refuse what FastAPI would pass over in silence: a typo, or a value that another hides."""
        for name, count in Counter(x for x, _ in request.query_params.multi_items()).items():
            if name not in repeatable:
                near = get_close_matches(name, repeatable, 1)
                guess = f" Did you mean `{near[0]}`?" if near else ""
                raise InvalidInput(
                    f"Unknown parameter `{name}`.{guess} "
                    f"{request.method} {self.path_format} takes {', '.join(repeatable) or 'none'}."
                )
            if count > 1 and not repeatable[name]:
                raise InvalidInput(f"`{name}` takes one value, and {count} came. Send only one.")


async def _with_json(request: Request, max_bytes: int) -> Request:
    """Return the request with up to `max_bytes` of body parsed. An empty one is an empty object."""
    headers = MutableHeaders(scope=request.scope)
    if headers.get("content-type", "").lower().startswith("multipart/"):
        raise InvalidInput("This route takes JSON as the whole body, and a form came.")
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) > max_bytes:
            raise TooLarge(f"The body is over the limit of {max_bytes >> 20} MB. Send less.")
    headers["content-type"] = "application/json"  # `curl -d` calls it a form.
    parsed = Request(request.scope, request.receive)
    # These are Starlette's caches, from which FastAPI takes the body.
    parsed._body = bytes(data) or b"{}"
    parsed._json = parse_json(parsed._body, "The body")
    return parsed


def parse_json(data: bytes, what: str, example: str = '{"album": "trips"}') -> Any:
    """Parse UTF-8 JSON, and refuse NaN and repeated keys. `what` names the data in an error."""
    try:
        text = data.decode("utf-8-sig")
        # This parser is the strict one about NaN, depth and surrogates, but lets a key come twice.
        from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise InvalidInput(f"{what} is not JSON: {error}. It should look like {example}.") from None

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(members := dict(pairs)) < len(pairs):
            [(key, count)] = Counter(key for key, _ in pairs).most_common(1)
            raise InvalidInput(f"{what} has the key {key!r:.80} {count} times. Send it once.")
        return members

    return json.loads(text, object_pairs_hook=unique)
