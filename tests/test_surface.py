"""What the manual of a release showed keeps working. `surface.txt` lists it.

A line names a route, a command, a Python name or a setting, and after ` | ` its documented
parameters, options or fields. A positional one has its place before it, as in `1:image`.
Before a release, `python -m tests.test_surface` adds what the manual shows by then.
"""

import inspect
import json
import re
from pathlib import Path

import typer
from pydantic import BaseModel

import codir
import codir.tabular
from codir.cli import app
from codir.gallery import results
from codir.gallery.library.library import Library
from codir.gallery.trash.trash import Trash
from codir.runtime.bundle.manifest import Card
from codir.settings import Settings
from codir.tabular import results as table_results

ROOT = Path(__file__).parents[1]
PROMISED = Path(__file__).with_name("surface.txt")
MANUAL = "".join(x.read_text("utf-8") for x in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
SETTINGS = [f"CODIR_{name.upper()}" for name in Settings.model_fields]


def arguments(function):
    return {
        f"{place}:{x.name}" if x.kind is x.POSITIONAL_OR_KEYWORD else x.name
        for place, x in enumerate(inspect.signature(function).parameters.values())
        if x.name != "self" and x.kind is not x.VAR_KEYWORD
    }


def python_names():
    public = {f"{m.__name__}.{x}": getattr(m, x) for m in (codir, codir.tabular) for x in m.__all__}
    public |= {"codir.Gallery.library": Library, "codir.Gallery.trash": Trash}
    for name, thing in public.items():
        if inspect.isclass(thing) and issubclass(thing, Exception):
            yield name, {base.__name__ for base in thing.__mro__[1:-3]}
            continue
        made_by_us = name.startswith("codir.Gallery")
        yield name, set() if made_by_us else arguments(thing)
        ours = [x for x in getattr(thing, "__mro__", ()) if x.__module__.startswith("codir")]
        for member in {member for base in ours for member in vars(base)}:
            if not member.startswith("_"):
                value = getattr(thing, member)
                yield f"{name}.{member}", arguments(value) if callable(value) else set()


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


def shown_in_the_manual():
    """The part of the surface whose words stand in the manual's code spans and examples."""
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", MANUAL, re.DOTALL))
    words = {word.replace("-", "_") for word in re.findall(r"\w[\w-]*", code)}
    words |= {*Settings.model_fields}  # The manual says that each is a keyword, or an option.

    def shown(text):
        return re.findall(r"[A-Za-z_]\w*", text.lstrip("-").replace("-", "_"))[-1] in words

    named = {
        name: set(filter(shown, members)) for name, members in surface().items() if shown(name)
    }
    return named | dict(result_fields())  # The manual names the result classes as a whole.


def promised():
    lines = (line.partition(" | ") for line in PROMISED.read_text("utf-8").splitlines())
    return {name: set(members.split()) for name, _, members in lines}


def test_nothing_promised_is_gone():
    now = surface()
    gone = {name: members - now.get(name, set()) for name, members in promised().items()}
    assert {name: members for name, members in gone.items() if members or name not in now} == {}


def test_the_manual_names_every_setting():
    assert [name for name in SETTINGS if name not in MANUAL] == []


if __name__ == "__main__":
    old, new = promised(), shown_in_the_manual()
    merged = {name: old.get(name, set()) | new.get(name, set()) for name in old | new}
    lines = (f"{name} | {' '.join(sorted(merged[name]))}".rstrip("| ") for name in sorted(merged))
    PROMISED.write_text("".join(f"{line}\n" for line in lines), "utf-8")
