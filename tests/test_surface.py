"""The promised surface. `surface.txt` lists it: a release adds lines, and never takes one away.

`python -m tests.test_surface` adds what is new.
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
from codir.settings import Settings
from codir.tabular import results as table_results

PROMISED = Path(__file__).with_name("surface.txt")
SPEC = Path(__file__).parents[1] / "openapi/openapi.json"  # Another test keeps it current.


def arguments(name, function):
    yield name
    for place, x in enumerate(inspect.signature(function).parameters.values()):
        default = "" if x.default is x.empty else f" = {x.default!r}"
        where = f"{place}: " if x.kind is x.POSITIONAL_OR_KEYWORD else ""
        if x.name != "self":
            yield f"{name}({where}{x.name}{default})"


def python_names():
    for module in codir, codir.tabular:
        for name in module.__all__:
            kind, name = getattr(module, name), f"{module.__name__}.{name}"
            yield name
            if issubclass(kind, Exception):
                yield from (f"{name} is {base.__name__}" for base in kind.__mro__[1:-3])
            elif kind is not codir.Gallery:  # Which is made by `open`.
                yield from arguments(name, kind)
            for member, value in vars(kind).items():
                # scikit-learn adds set_*_request methods of its own.
                if not member.startswith(("_", "set_")):
                    value, member = getattr(kind, member), f"{name}.{member}"
                    yield from arguments(member, value) if callable(value) else [member]
    for member, value in vars(Library).items():
        if not member.startswith("_"):
            yield from arguments(f"codir.Gallery.library.{member}", value)
    for module in results, table_results:
        for kind in vars(module).values():
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                yield from (f"{module.__name__}.{kind.__name__}.{x}" for x in kind.model_fields)


def flags(command, name="codir"):
    yield name
    for place, x in enumerate(command.params):
        spellings = [f"argument {place}"] if x.param_type_name == "argument" else x.opts
        for flag in [*spellings, *x.secondary_opts]:
            yield f"{name} {flag}{' (required)' * x.required}"
    for word, inner in getattr(command, "commands", {}).items():
        yield from flags(inner, f"{name} {word}")


def routes():
    spec = json.loads(SPEC.read_text("utf-8"))
    for path, operations in spec["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            yield f"{route} is {operation['operationId']}"
            for x in operation.get("parameters", ()):
                default = f" = {x['schema']['default']}" if "default" in x["schema"] else ""
                yield f"{route} takes {x['name']}{default}{' (required)' * x.get('required', 0)}"
            for kind, body in operation.get("requestBody", {}).get("content", {}).items():
                fields = body["schema"].get("properties", ["whole"])
                yield from (f"{route} takes {kind}: {field}" for field in fields)
    for name, schema in spec["components"]["schemas"].items():
        yield from (f"schema {name}.{field}" for field in schema.get("properties", ()))


def surface():
    settings = [f"CODIR_{name.upper()}" for name in Settings.model_fields]
    return {*python_names(), *flags(typer.main.get_command(app)), *routes(), *settings}


def promised():
    return {*PROMISED.read_text("utf-8").splitlines()}


def kept(lines):
    """What callers can rely on. Those who give an argument do not mind that it became optional."""
    as_required = {re.sub(r" = .*\)$", ")", line) for line in lines if line.startswith("codir.")}
    return lines | as_required | {f"{re.sub(' = .*', '', line)} (required)" for line in lines}


def test_nothing_promised_is_gone():
    assert promised() - kept(surface()) == set()


def test_a_required_argument_may_become_optional_but_not_the_reverse():
    for required, optional in [
        ("codir.Gallery.embed(1: image)", "codir.Gallery.embed(1: image = None)"),
        ("codir train --out (required)", "codir train --out"),
        ("GET /a takes b (required)", "GET /a takes b = 1"),
    ]:
        assert required in kept({optional}) and optional not in kept({required})


def test_nothing_becomes_public_by_accident():
    assert surface() - promised() == set(), "if it is meant: python -m tests.test_surface"


def test_a_gallery_has_no_public_attributes_beyond_its_methods(tmp_path, bundle):
    with codir.Gallery.open(tmp_path, bundle) as gallery:
        assert [name for name in vars(gallery) if not name.startswith("_")] == []


def test_the_manual_names_every_setting():
    manual = "".join(page.read_text("utf-8") for page in SPEC.parents[1].glob("docs/*.md"))
    assert [x for x in surface() if x.startswith("CODIR_") and x not in manual] == []


if __name__ == "__main__":
    PROMISED.write_text("\n".join(sorted(promised() | surface())) + "\n", "utf-8")
