"""The page's wording of the service's messages, tried on every message in the service's source."""

import ast
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from deno import find_deno_bin

import codir

SOURCE = Path(codir.__file__).parent
FOR_PROGRAMS = re.compile(r"`|\b(GET|POST|PUT|PATCH|DELETE) /|(?<![\w-])[a-z_]+=\w")
SCRIPT = """
import { plain, REWORDED } from "%s";
const messages = await new Response(Deno.stdin.readable).json();
const unused = REWORDED.map(([pattern]) => pattern).filter((pattern) =>
  messages.every((message) => message.search(pattern) < 0)
);
console.log(JSON.stringify({ shown: messages.map(plain), unused: unused.map(String) }));
"""


def at_the_page(messages):
    """How the page shows each of `messages`, and its patterns that match none of them."""
    done = subprocess.run(
        [
            find_deno_bin(),
            "eval",
            "--no-config",
            SCRIPT % (SOURCE / "web/static/ui/plain.js").as_uri(),
        ],
        input=json.dumps(messages),
        env=os.environ | {"DENO_NO_UPDATE_CHECK": "1"},
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    return json.loads(done.stdout)


def texts_in(node):
    """The strings under a node, with x for each value. Docstrings and help are left out."""
    match node:
        case ast.Expr(value=ast.Constant()) | ast.keyword(arg="description"):
            pass
        case ast.Constant(value=str(text)):
            yield text
        case ast.JoinedStr(values=parts):
            yield "".join(map(filled_in, parts))
        case _:
            for child in ast.iter_child_nodes(node):
                yield from texts_in(child)


def filled_in(part):
    if isinstance(part, ast.Constant):
        return part.value
    return "'x'" if part.conversion == ord("r") else "x"


@pytest.fixture(scope="module")
def wording():
    elsewhere = {"cli", "client", "spec.py"}
    files = [x for x in SOURCE.rglob("*.py") if not elsewhere & {*x.relative_to(SOURCE).parts}]
    texts = (text for file in files for text in texts_in(ast.parse(file.read_bytes())))
    return at_the_page([text for text in texts if re.search(r"[\w`'] \S*\.( |$)", text)])


def test_no_message_names_a_route_a_parameter_or_a_backtick(wording):
    assert len(wording["shown"]) > 300
    assert [text for text in wording["shown"] if FOR_PROGRAMS.search(text)] == []


def test_each_rewording_still_matches_a_message(wording):
    """If you have changed the message, change its pattern in ui/plain.js."""
    assert wording["unused"] == []


def test_the_cause_stays_and_so_does_the_users_own_text():
    expected = {
        "No x is here. GET /x lists them. Try later.": "No x is here. Try later.",
        "Column 'a `b` GET /c' is empty.": "Column 'a `b` GET /c' is empty.",
        "Cannot read id=5.jpg: it is cut short.": "Cannot read id=5.jpg: it is cut short.",
        "It failed. Run `codir reindex`.": "It failed. Run “codir reindex”.",
    }
    assert at_the_page([*expected])["shown"] == [*expected.values()]
