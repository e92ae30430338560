"""What the OpenAPI spec says beyond the routes' own declarations: errors, keys and prefixes."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from fastapi import APIRouter
from fastapi.routing import APIRoute

from codir.api import signatures
from codir.api.middleware.access import PREVIEW, is_public
from codir.api.problems import MEDIA_TYPE, Problem

DESCRIPTION = """\
Options are query parameters, and an unknown one is an error, as is a second value for one that
takes only one. Errors are `application/problem+json`, whose `detail` names the cause and the way
out.

A route on photos, labels, the model or tables means the collection `default`. Under
`/collections/NAME` it means that one. A route's `x-access` is the least that a key must have:
`read`, `write`, or `admin` for CODIR_API_KEY.

The examples run in order, deleting last, beside any `photo.jpg`. If the service has a key,
press *Authorize* here, and give `curl` the option `--oauth2-bearer KEY`.
"""
_ERRORS = {
    "401": "A key is needed, and the request has none, a wrong one or a revoked one.",
    "403": "The key may not do this. Or no key is set, and the request comes from another site "
    "or under an unknown host name.",
    "404": "No such collection, key, image, label or table model.",
    "408": "The body stopped coming.",
    "409": "Something that is stored stands in the way.",
    "413": "Past a limit of bytes, pixels, files, rows or columns.",
    "415": "Not a file that can be read.",
    "422": "A wrong parameter or body.",
    "429": "The queue is full. Try again after `Retry-After` seconds.",
    "503": "The model, the index or the disk is not ready. Try again after `Retry-After` seconds.",
}


_COLLECTION = {
    "name": "collection",
    "in": "path",
    "required": True,
    "schema": {"type": "string", "examples": ["acme"]},
}
_SIGNATURE = {
    "name": signatures.PARAMETER,
    "in": "query",
    "required": False,
    "description": "In place of a key, as a `preview_url` has it under CODIR_ALLOWED_ORIGINS.",
    "schema": {"type": "string"},
}


def paths_of(routers: Sequence[APIRouter]) -> set[str]:
    """Return the routers' paths, as the spec writes them."""
    return {x.path_format for router in routers for x in router.routes if isinstance(x, APIRoute)}


def completed(generated: dict[str, Any], prefixed: set[str]) -> dict[str, Any]:
    """Return the spec that FastAPI `generated`, with every route's errors and the key.

    The paths in `prefixed` are listed once more, under /collections/NAME.
    """
    spec = deepcopy(generated)
    for path, operations in [*spec["paths"].items()]:
        if PREVIEW.fullmatch(path):
            operations["get"]["parameters"].append(deepcopy(_SIGNATURE))
        if path in prefixed:
            spec["paths"][f"/collections/{{collection}}{path}"] = {
                method: _in_a_collection(method, path, x) for method, x in operations.items()
            }
    components = spec["components"]
    for unused in "HTTPValidationError", "ValidationError":
        components["schemas"].pop(unused, None)
    components["schemas"]["Problem"] = Problem.model_json_schema()
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    components["responses"] = {
        status: {"description": meaning, "content": content} for status, meaning in _ERRORS.items()
    }
    for path, operations in spec["paths"].items():
        for operation in operations.values():
            for status in _statuses(path, operation):
                operation["responses"][status] = {"$ref": f"#/components/responses/{status}"}
            operation["responses"] = dict(sorted(operation["responses"].items()))
            for parameter in operation.get("parameters", ()):
                _drop_null(parameter["schema"])
                # /docs fills its form from the parameter's examples, and not from its schema's.
                if examples := parameter["schema"].pop("examples", None):
                    parameter["examples"] = {x: {"value": x} for x in examples}
            _loosen_body(operation)
            if is_public(path):
                del operation["x-access"]
            else:
                operation["security"] = [{}, {"key": []}]
    return spec


def _in_a_collection(method: str, path: str, operation: dict[str, Any]) -> dict[str, Any]:
    """Return the entry of a route under /collections/NAME."""
    return deepcopy(operation) | {
        "operationId": f"{operation['operationId']}_in_collection",
        "tags": ["in a named collection"],
        "description": f"As `{method.upper()} {path}`.",
        "parameters": deepcopy([_COLLECTION, *operation.get("parameters", ())]),
    }


def _drop_null(schema: dict[str, Any]) -> None:
    """Take null out of a parameter's types: it can be left out, but a URL cannot say null."""
    kinds = [kind for kind in schema.get("anyOf", ()) if kind != {"type": "null"}]
    if len(kinds) == 1:
        del schema["anyOf"]
        schema.update(kinds[0])


def _loosen_body(operation: dict[str, Any]) -> None:
    """Mark a body of several types as optional, where nothing else of its route is.

    Otherwise openapi-python-client 0.29 writes a module that cannot be imported.
    """
    body = operation.get("requestBody", {"content": {}})
    if len(body["content"]) > 1 and all(x["required"] for x in operation.get("parameters", ())):
        body["required"] = False


def _statuses(path: str, operation: dict[str, Any]) -> list[str]:
    """Return the error statuses that a route may answer with."""
    if is_public(path):
        return ["422", "503"] if path == "/ready" else ["422"]
    has_body = "requestBody" in operation
    takes_an_id = any(x["name"] == "id" for x in operation.get("parameters", ()))
    names_a_thing = ["404"] if "{" in path or has_body or takes_an_id else []
    of_the_body = ["408", "413", "415"] if has_body else []
    conflict = ["409"] if path.endswith(("/trash/restore", "/{collection}")) else []
    return ["401", "403", "422", "429", "503", *names_a_thing, *of_the_body, *conflict]
