"""What the manual of a release showed keeps working. `surface.txt` lists it.

A line names a route, a command, a Python name or a setting, and after ` | ` its documented
parameters, options or fields. A positional one has its place before it, as in `1:image`.
Before a release, `python -m tests.test_surface` adds every new route, command, setting and field.
It adds no Python name: write that line by hand, and the command fills in its parameters.
"""

import inspect
import json
from pathlib import Path

import typer
from pydantic import BaseModel

import codir
import codir.tabular
from codir.cli import app
from codir.gallery import results
from codir.gallery.admin.collections import Collections
from codir.gallery.admin.keys import Keys
from codir.gallery.library.library import Library
from codir.gallery.trash.trash import Trash
from codir.runtime.bundle.manifest import Card
from codir.settings import Settings
from codir.tabular import results as table_results

ROOT = Path(__file__).parents[1]
PROMISED = Path(__file__).with_name("surface.txt")
SETTINGS = [f"CODIR_{name.upper()}" for name in Settings.model_fields]


def arguments(function):
    return {
        f"{place}:{x.name}" if x.kind is x.POSITIONAL_OR_KEYWORD else x.name
        for place, x in enumerate(inspect.signature(function).parameters.values())
        if x.name != "self" and x.kind is not x.VAR_KEYWORD
    }


def python_objects():
    """Each exported class or function by its name, and after a class its methods and properties."""
    public = {f"{m.__name__}.{x}": getattr(m, x) for m in (codir, codir.tabular) for x in m.__all__}
    public |= {"codir.Gallery.library": Library, "codir.Gallery.trash": Trash}
    public |= {"codir.Gallery.collections": Collections, "codir.Gallery.keys": Keys}
    for name, thing in sorted(public.items()):
        yield name, thing
        ours = [x for x in getattr(thing, "__mro__", ()) if x.__module__.startswith("codir")]
        for member in sorted({member for base in ours for member in vars(base)}):
            if not member.startswith("_") and f"{name}.{member}" not in public:
                yield f"{name}.{member}", getattr(thing, member)


def python_names():
    for name, thing in python_objects():
        if inspect.isclass(thing) and issubclass(thing, Exception):
            yield name, {base.__name__ for base in thing.__mro__[1:-3]}
        else:
            made_by_us = inspect.isclass(thing) and name.startswith("codir.Gallery")
            yield name, arguments(thing) if callable(thing) and not made_by_us else set()


def result_fields():
    for module in results, table_results:
        for kind in vars(module).values():
            if inspect.isclass(kind) and issubclass(kind, BaseModel) and kind.model_fields:
                yield f"{module.__name__}.{kind.__name__}", set(kind.model_fields)
    yield "codir.Gallery.card()", set(Card.model_fields)


def commands(command, name="codir"):
    options = [x for x in command.params if x.param_type_name == "option"]
    yield name, {flag for x in options for flag in [*x.opts, *x.secondary_opts]}
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}")


def routes():
    # Another test keeps this file current.
    spec = json.loads((ROOT / "openapi/openapi.json").read_text("utf-8"))
    for path, operations in spec["paths"].items():
        if path.startswith("/collections/{collection}/"):  # test_keys.py walks these twins.
            continue
        for method, operation in operations.items():
            takes = {x["name"] for x in operation.get("parameters", ()) if x["in"] == "query"}
            for body in operation.get("requestBody", {}).get("content", {}).values():
                model = body["schema"].get("$ref", "").rpartition("/")[2]
                takes |= {
                    *spec["components"]["schemas"].get(model, body["schema"]).get("properties", ())
                }
            yield f"{method.upper()} {path}", takes


def surface():
    """Everything that there is, as each name's members."""
    found = [*python_names(), *result_fields(), *commands(typer.main.get_command(app)), *routes()]
    return dict(found) | {name: set() for name in SETTINGS}


def promised():
    lines = (line.partition(" | ") for line in PROMISED.read_text("utf-8").splitlines())
    return {name: set(members.split()) for name, _, members in lines}


def test_nothing_promised_is_gone():
    now = surface()
    gone = {name: members - now.get(name, set()) for name, members in promised().items()}
    assert {name: members for name, members in gone.items() if members or name not in now} == {}


if __name__ == "__main__":
    old = promised()
    private = dict(python_names()).keys() - old.keys()
    new = {name: members for name, members in surface().items() if name not in private}
    merged = {name: old.get(name, set()) | new.get(name, set()) for name in old | new}
    lines = (f"{name} | {' '.join(sorted(merged[name]))}".rstrip("| ") for name in sorted(merged))
    PROMISED.write_text("".join(f"{line}\n" for line in lines), "utf-8")
