"""Writes docs/reference/ from the spec, the commands' help, the docstrings and the settings.

`python -m tests.reference` refreshes the OpenAPI spec and then the pages.
"""

import inspect
import json
import re
import subprocess
import sys
from typing import Literal, get_args, get_origin

import typer

from codir.cli import app
from codir.settings import Settings
from tests.test_surface import ROOT, promised, python_objects

SPEC = ROOT / "openapi/openapi.json"
FOLDER = ROOT / "docs/reference"
KEYS = {"read": "Key: read.", "write": "Key: write.", "admin": "Key: the administrator's."}
NOTICE = "<!-- Written by `python -m tests.reference`. Edit the source, not this file. -->"


def item(name, description, facts=()):
    """One line of a list: a name, what it means, and facts such as its default."""
    notes = f" ({'; '.join(facts)})" if facts else ""
    return f"- `{name}`{notes}: {' '.join((description or '').split())}".removesuffix(": ")


def object_links(schema):
    names = dict.fromkeys(re.findall(r'#/components/schemas/([^"]+)', json.dumps(schema)))
    return [f"[{name}](#{name.lower()})" for name in names]


def schema_facts(schema):
    """The objects, choices, bounds and default that a JSON schema states."""
    facts = object_links(schema)
    for part in [schema, *schema.get("anyOf", ())]:
        if "enum" in part:
            facts.append(", ".join(f"`{choice}`" for choice in part["enum"]))
        if part.get("type") == "array":
            facts.append("a list")
        if "maximum" in part:
            facts.append(f"at most {part['maximum']:,.0f}")
        for key, unit in ("maxItems", "items"), ("maxLength", "characters"):
            if key in part:
                facts.append(f"up to {part[key]:,} {unit}")
    if schema.get("default") not in (None, [], {}, ""):
        facts.append(f"default `{json.dumps(schema['default']).strip(chr(34))}`")
    return facts


def fields(schema):
    properties = schema.get("properties", {}).items()
    return "\n".join(item(name, x.get("description"), schema_facts(x)) for name, x in properties)


def route(operation):
    yield operation.get("description", "")
    yield KEYS.get(operation.get("x-access"))
    yield "\n".join(
        item(x["name"], x.get("description"), schema_facts(x["schema"]))
        for x in operation.get("parameters", ())
    )
    for media_type, body in operation.get("requestBody", {}).get("content", {}).items():
        schema = body["schema"]
        parts = [f"`{name}`" for name in schema.get("properties", ())] or object_links(schema)
        yield f"Takes `{media_type}`: {', '.join(parts) or 'the file itself'}."
    if answers := object_links(operation["responses"].get("200", {})):
        yield f"Answers {' or '.join(answers)}."


def http():
    spec = json.loads(SPEC.read_text("utf-8"))
    yield "# Routes"
    yield "[HTTP](../api.md) has the conventions. Repeat a parameter to give it a list."
    groups = {}
    for path, operations in spec["paths"].items():
        if path.startswith("/collections/{collection}/"):  # Each repeats another route.
            continue
        for method, operation in operations.items():
            blocks = groups.setdefault(operation["tags"][0], [])
            blocks += [f"### {method.upper()} {path}", *route(operation)]
    for group, blocks in groups.items():
        yield from [f"## {group.capitalize()}", *blocks]
    yield "## Errors"
    errors = spec["components"]["responses"].items()
    yield "\n".join(item(status, error["description"]) for status, error in errors)
    yield "## Objects"
    for name, schema in spec["components"]["schemas"].items():
        yield from [f"### {name}", schema.get("description", ""), fields(schema)]


def commands(command=None, name="codir"):
    command = command or typer.main.get_command(app)
    arguments = [x.name.upper() for x in command.params if x.param_type_name == "argument"]
    yield f"{'#' if name == 'codir' else '##'} {' '.join([name, *arguments])}"
    yield command.help
    lines = []
    for x in command.params:
        flags = (
            x.name.upper() if x.name.upper() in arguments else ", ".join(x.opts + x.secondary_opts)
        )
        kind = x.type_descriptor.annotation
        choices = get_origin(kind) is Literal and ", ".join(f"`{word}`" for word in get_args(kind))
        facts = [choices, x.required and "required", x.multiple and "repeatable"]
        facts.append(x.default and f"default `{x.default}`")
        lines.append(item(flags, x.help, list(filter(None, facts))))
    yield "\n".join(lines)
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}")


def signature(name, function):
    """A call with its defaults, without annotations, and a link to the fields of its result."""
    full = inspect.signature(function)
    bare = [x.replace(annotation=x.empty) for x in full.parameters.values() if x.name != "self"]
    call = f"`{name.rpartition('.')[2]}{inspect.Signature(bare)}`"
    result = getattr(full.return_annotation, "__name__", "")
    if f'"#/components/schemas/{result}"' in SPEC.read_text("utf-8"):
        return f"{call} gives [{result}](http.md#{result.lower()})."
    return call


def python():
    yield "# Python names"
    yield "[Python](../python.md) has examples. Filters are `must`, `exclude`, `where` and `name`."
    public = promised()
    for name, thing in python_objects():
        if name not in public or name.startswith("codir.Upload."):  # Its signature has its fields.
            continue
        is_class = inspect.isclass(thing)
        yield f"{'##' if is_class or name.count('.') == 1 else '###'} {name}"
        if is_class and name.startswith("codir.Gallery"):
            continue  # Users never call these, and their docstrings are for maintainers.
        if callable(thing) and not (is_class and issubclass(thing, Exception)):
            yield signature(name, thing)
        yield inspect.getdoc(thing)


def settings():
    yield "# Settings"
    yield "Each is an environment variable, and without `CODIR_` a keyword of `Gallery.open`."
    properties = Settings.model_json_schema()["properties"].items()
    yield fields({"properties": {f"CODIR_{name.upper()}": x for name, x in properties}})


def pages():
    """The text of each page, by its path."""
    return {
        FOLDER / f"{page.__name__}.md": "\n\n".join(filter(None, [NOTICE, *page()])) + "\n"
        for page in (http, commands, python, settings)
    }


if __name__ == "__main__":
    SPEC.write_bytes(subprocess.check_output([sys.executable, "-m", "codir.api"]))
    for path, text in pages().items():
        path.write_text(text, "utf-8")
