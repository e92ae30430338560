"""The same calls in this process and over HTTP give the same results, and the same errors."""

import inspect
import json
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from zipfile import ZipFile

import pytest
from PIL import Image
from pydantic import BaseModel

import codir
from codir.gallery.interface import BaseGallery
from codir.gallery.library.interface import BaseLibrary
from codir.gallery.trash.interface import BaseTrash
from tests.gallery.shoots import NOON, jpeg, lay_out
from tests.pictures import encoded
from tests.serving import serving, until
from tests.tabular.made import customers, workbook

DOG, CAT = encoded("dog", "chair"), encoded("cat", "chair")
ODD_LABEL = 'Zoë\'s "Rex" 100%?'
TRAIN, ROWS = customers(60), customers(4, seed=1).drop(columns="plan")
CLOCK_TIMES = ("trashed_at", "erased_at")
LIMITS = {"max_files": 3, "max_bytes": 200_000}  # So that `add` must split its batches.


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    top = tmp_path_factory.mktemp("congruence")
    lay_out(top, {'photos/a "b" é.jpg': jpeg("dog", taken=NOON), "photos/x/b.jpg": jpeg("bird")})
    lay_out(top, {"cat.png": CAT, "notes.csv": b"id,shelf\nrex,12\nnobody,3\n"})
    lay_out(top, {"rows.xlsx": workbook(ROWS), "train.csv": TRAIN.to_csv(index=False).encode()})
    return top


@pytest.fixture(scope="module")
def service(top, look_bundle):
    with serving(top / "served", look_bundle, top / "photos", api_key="k", **LIMITS) as service:
        until(lambda: service.http.get("/indexing").json()["finished_at"])
        yield service


@pytest.fixture(scope="module")
def galleries(top, service, look_bundle):
    with (
        codir.Gallery.open(top / "local", look_bundle, api_key="k", **LIMITS) as local,
        codir.connect(service.url, key="k") as remote,
    ):
        local.index(top / "photos")
        yield local, remote


def plain(value):
    """A result as JSON's types, without what differs between two runs of the same code."""
    if isinstance(value, BaseModel):
        return plain(value.model_dump())
    if isinstance(value, dict):
        return {key: plain(x) for key, x in value.items() if key not in CLOCK_TIMES}
    if isinstance(value, list | tuple | Iterator):
        return [plain(x) for x in value]
    return round(value, 3) if isinstance(value, float) else value


def outcome(call, target):
    try:
        result = call(target)
    except codir.CodirError as error:
        return type(error), str(error)
    return type(result), plain(result)


@contextmanager
def comparing(local, remote):
    """Gives `same(call, error=None)`, which makes the call on both and returns its plain result."""

    def same(call, error=None, words=True):
        (kind, result), (remote_kind, remote_result) = outcome(call, local), outcome(call, remote)
        assert remote_kind is kind, (result, remote_result)
        assert issubclass(kind, error) if error else not issubclass(kind, Exception), result
        assert not words or remote_result == result
        return result

    yield same


@pytest.fixture
def same(galleries):
    with comparing(*galleries) as same:
        yield same
    for gallery in galleries:
        uploads = [image.id for image in gallery.library.images() if not image.sources]
        if uploads:
            gallery.library.delete(id=uploads)
        gallery.trash.erase(all=True)


def test_storing(same, top):
    bad = [b"words", top / "missing.jpg"]
    many = [top / "cat.png", *bad, codir.Upload("ü.png", DOG), *(4 * [encoded("bird")])]
    statuses = [x["status"] for x in same(lambda g: g.add(iter(many), {"n": 1}))["results"]]
    assert statuses == ["added", "failed", "failed", "added", "added", *(3 * ["unchanged"])]
    assert same(lambda g: g.add(b"words"))["results"][0]["status"] == "failed"
    assert same(lambda g: g.add([]))["results"] == []
    assert same(lambda g: [x.status for x in g.add([DOG + bytes(200_000), CAT]).results]) == [
        *("failed", "unchanged")
    ]
    same(lambda g: g.put("a.b", BytesIO(DOG), {"album": "pets", "stars": [1, 2.5, True]}))
    same(lambda g: g.update("a.b", {"album": None, "é": "ü"}))
    same(lambda g: g.mark("a.b", {"cat": True}))
    same(lambda g: g.patch("a.b", {"n": 2}, {"cat": None}))
    assert same(lambda g: g.update("a.b", None))["metadata"] == {}
    same(lambda g: g.preview("a.b"))
    same(lambda g: g.delete("a.b"))
    same(lambda g: g.get("a.b"), codir.NotFound)


def test_asking(same, top):
    same(lambda g: [g.put(id, image) for id, image in [("rex", DOG), ("tom", CAT)]])
    same(lambda g: g.classify(top / "cat.png", all=True, threshold=0.25, explain=True))
    same(lambda g: g.classify(id="rex", method="paper"))
    same(lambda g: g.embed(DOG, rank=2))
    same(lambda g: g.embed(id="tom"))
    same(lambda g: g.preview(image=DOG))
    swap = same(lambda g: g.search(DOG, replace={"dog": "cat"}, must="chair", context=0))
    assert [hit["id"] for hit in swap["hits"]] == ["tom"]
    same(lambda g: g.search(id="rex", remove=["chair"], strict=False, limit=2, offset=1))
    same(lambda g: g.search(add="bird", where="folder:x", name="*.jpg", min_score=-1))
    same(lambda g: g.search(text="no cats", like="rex", keep="dog", order="taken_at", explain=True))
    page = same(lambda g: g.images(order="-taken_at", limit=1, exclude=("bird",)))
    same(lambda g: g.images(order="-taken_at", exclude="bird", cursor=page["next"]))
    same(lambda g: g.labels(must="chair"))
    same(lambda g: (g.card(), g.check(), g.prepare_text(), g.concurrency, g.indexing().added))
    same(lambda g: [job.error for job in g.jobs().jobs if job.kind in ("index", "watch")])


@pytest.mark.parametrize("mode", ["RGB", "P", "CMYK"])
def test_a_pillow_image_keeps_its_pixels_and_its_orientation(same, mode):
    picture = Image.open(BytesIO(DOG)).crop((0, 0, 96, 64)).convert(mode)
    picture.getexif()[0x0112] = 6
    stored = same(lambda g: g.put("turned", picture))
    assert (stored["width"], stored["height"]) == (64, 96)


def test_labels(same):
    same(lambda g: [g.put(f"d{n}", encoded("dog", seed=n)) for n in range(3)])
    same(lambda g: g.put("copy", encoded("dog", seed=1, format="JPEG")))
    taught = same(lambda g: g.teach(ODD_LABEL, yes=["d0", "d1"], no="d2", parent="dog"))
    assert (taught["ready"], taught["parent"]) == (True, "dog")
    assert same(lambda g: g.teach(ODD_LABEL, parent=""))["parent"] is None
    same(lambda g: g.teach(ODD_LABEL, boxes={"d1": (0, 0.25, 0.5, 1)}))
    assert same(lambda g: g.get("d1"))["boxes"] == {ODD_LABEL: [[0, 0.25, 0.5, 1]]}
    swap = {"id": "d1", "box": (0, 0.25, 0.5, 1), "with_": "cat", "strict": False, "locate": "d0"}
    assert same(lambda g: g.search(**swap))["query"]["in_box"] == ODD_LABEL
    assert same(lambda g: g.search(DOG, box="0,0,1,1", locate="d0"))["query"]["box"] == [0, 0, 1, 1]
    same(lambda g: g.label(ODD_LABEL))
    same(lambda g: g.review(ODD_LABEL, limit=2))
    same(lambda g: g.delete_label(ODD_LABEL))
    same(lambda g: g.suggestions(limit=1))
    assert same(lambda g: g.duplicates(limit=1))["ready"]


def test_the_library(same, top):
    same(lambda g: g.put("rex", DOG))
    dog, bird, _ = (x["id"] for x in same(lambda g: list(g.library.images(order="taken_at"))))
    same(lambda g: g.library.folders())
    assert same(lambda g: g.library.original(dog))["name"] == 'a "b" é.jpg'
    same(lambda g: g.library.update({"a": "=1"}, append={"tags": ["x"]}, must="dog"))
    same(lambda g: g.library.attach(top / "notes.csv"))
    same(lambda g: g.library.attach(codir.Upload("more.csv", b"id,shelf\nrex,13\n")))
    assert "'=1" in same(lambda g: "".join(g.library.csv(must="dog")))
    zipped = same(
        lambda g: ZipFile(BytesIO(b"".join(g.library.sidecars_zip(name="b.j")))).namelist()
    )
    assert zipped == ["x/b.jpg.xmp"]
    same(lambda g: g.library.conflicts(limit=1))
    assert same(lambda g: g.library.delete(id=bird, ignore=True)) == 1
    assert same(lambda g: g.library.ignored(limit=1))["total"] == 1
    same(lambda g: g.library.readmit(bird))
    same(lambda g: g.get(bird))


def test_the_trash(same):
    same(lambda g: [g.put(id, image, {id: 1}) for id, image in [("rex", DOG), ("tom", CAT)]])
    assert same(lambda g: g.keep("rex", remove="tom", deletion="mine"))["metadata"]["tom"] == 1
    assert same(lambda g: g.trash.images(limit=1))["total"] == 1
    same(lambda g: g.trash.preview("tom"))
    assert same(lambda g: g.trash.restore(deletion="mine"))["restored"] == 1
    same(lambda g: (g.delete("tom"), g.put("tom", DOG)))
    same(lambda g: g.trash.restore("tom"), codir.errors.Conflict)
    same(lambda g: (g.trash.erase("tom"), g.delete("rex", permanent=True)))
    same(lambda g: g.trash.restore(["rex"]), codir.NotFound)
    same(lambda g: g.trash.erase(), codir.InvalidInput)


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (codir.InvalidInput, lambda g: g.classify(b"words")),
        (codir.InvalidInput, lambda g: g.classify()),
        (codir.InvalidInput, lambda g: g.classify(3)),
        (codir.InvalidInput, lambda g: g.search(add="catt")),
        (codir.InvalidInput, lambda g: g.search(add="cat", limit=0)),
        (codir.InvalidInput, lambda g: g.search(text="a dog without dogs")),
        (codir.InvalidInput, lambda g: g.add(DOG, {"a": {}})),
        (codir.InvalidInput, lambda g: g.put("..", DOG)),
        (codir.InvalidInput, lambda g: g.images(cursor="x")),
        (codir.InvalidInput, lambda g: g.move("nothing")),
        (codir.InvalidInput, lambda g: g.library.images(must="catt")),
        (codir.InvalidInput, lambda g: g.library.csv(must="catt")),
        (codir.InvalidInput, lambda g: g.library.delete()),
        (codir.InvalidInput, lambda g: g.library.delete(id=[])),
        (codir.InvalidInput, lambda g: g.library.delete(id=None, must="dog")),
        (codir.InvalidInput, lambda g: g.library.delete(all=True, mustt="dog")),
        (codir.InvalidInput, lambda g: g.library.update(all=True)),
        (codir.NotFound, lambda g: g.label("nobody")),
        (codir.NotFound, lambda g: g.library.readmit("nobody")),
    ],
)
def test_a_mistake_gets_the_same_error(same, error, call):
    same(call, error)


@pytest.mark.parametrize("id", ["", ".", "..", "../images", "rex/preview", "rex?all=true", "rex#"])
def test_an_odd_id_reaches_no_other_route(same, id):
    same(lambda g: g.put("rex", DOG))
    same(lambda g: g.get(id), codir.NotFound, words=False)
    same(lambda g: g.delete(id), codir.NotFound, words=False)
    same(lambda g: g.put(id, DOG), codir.InvalidInput, words=False)
    same(lambda g: g.get("rex"))


def test_tables(galleries, top):
    def forms(answers):
        file = answers.file()
        written = file.suffix, file.media_type.partition(";")[0], file.suffix == "xlsx" or file.data
        return (
            answers.predictions,
            answers.warnings,
            json.loads(answers.json()),
            answers.csv(),
            written,
        )

    with comparing(codir.Tables(top / "local"), galleries[1].tables) as same:
        same(lambda t: t.inspect(TRAIN))
        same(lambda t: t.fit("plans", top / "train.csv", "plan", method="paper", ignore="city"))
        same(lambda t: t.add_rows("plans", TRAIN[:9].to_dict("records"), sheet="idle"))
        same(lambda t: (t.card("plans"), t.cards()))
        same(lambda t: forms(t.predict(top / "rows.xlsx", "plans", explain=True)))
        same(lambda t: forms(t.predict(ROWS, "plans", positive="pro", threshold=0)))
        same(lambda t: t.predict(ROWS, train=TRAIN, target="plan", method="paper").predictions)
        same(lambda t: t.evaluate(BytesIO((top / "train.csv").read_bytes()), "plans"))
        same(lambda t: t.fit("plans", TRAIN, "plan", replace=False), codir.CodirError)
        same(lambda t: t.fit("other", TRAIN, None), codir.InvalidInput)
        same(lambda t: t.inspect(3), codir.InvalidInput)
        same(lambda t: t.delete("plans"))
        same(lambda t: t.card("plans"), codir.NotFound)


def test_what_names_a_path_is_refused_over_http(galleries, top):
    remote = galleries[1]
    for call in remote.index, remote.library.watch, remote.library.sidecars:
        with pytest.raises(codir.InvalidInput, match="does not work over HTTP"):
            call(top / "photos")


def test_batches(same, top):
    files = [DOG, b"no picture", top / "absent.png", CAT, DOG, top / "cat.png"]
    ids, notes = [*"abcdef"], [{"n": n} for n in range(6)]
    for ask in (
        lambda g: g.classify_many(files, all=True),
        lambda g: g.embed_many(files, rank=2),
        lambda g: g.add(files, notes, ids=ids),
    ):
        assert [x["status"] == "failed" for x in same(ask)["results"]] == [0, 1, 1, 0, 0, 0]
    assert same(lambda g: g.get("f"))["metadata"] == {"n": 5}
    assert same(lambda g: g.library.delete(id=[*"adef"], permanent=True)) == 4
    same(lambda g: g.add(files, ids=[*"abcdea"]), codir.InvalidInput)  # In two requests.
    assert same(lambda g: "a" in {x.id for x in g.library.images()}) is False


def test_collections_and_keys(same):
    assert same(lambda g: g.collections.create("acme"))["total"] == 0
    same(lambda g: g.collections.get("acme"))
    same(lambda g: g.collections.get("absent"), codir.NotFound)
    same(lambda g: g.collections.get("a/b"), codir.InvalidInput)
    assert len(same(lambda g: g.collections.list())["collections"]) == 2
    same(lambda g: g.keys.create("acme", "admin"), codir.InvalidInput)
    same(lambda g: g.keys.revoke(g.keys.create("acme", "read", "web").id))
    assert same(lambda g: g.keys.list()) == {"keys": []}
    same(lambda g: g.collections.delete("acme"))
    same(lambda g: g.collections.delete("acme"), codir.NotFound)


def test_every_method_is_compared():
    source = inspect.getsource(inspect.getmodule(comparing))
    for kind in BaseGallery, BaseLibrary, BaseTrash, codir.Tables:
        methods = {name for name in vars(kind) if not name.startswith("_")} - {"close"}
        assert {name for name in methods if f".{name}" not in source} == set()


def test_a_wrong_key_or_address_says_so(service):
    with codir.connect(service.url) as keyless, pytest.raises(codir.InvalidInput, match="its key"):
        keyless.images()
    with codir.connect(f"{service.url}/static", "k") as astray, pytest.raises(codir.CodirError):
        astray.images()
    with pytest.raises(codir.InvalidInput, match="http://"):
        codir.connect("my-photos")


def test_the_shell_takes_a_url(service, top, run, monkeypatch):
    monkeypatch.setenv("CODIR_API_KEY", "k")
    url = "--url", service.url
    assert "b.jpg" in run("list", "--must", "bird", *url).stdout
    assert "dog" in run("classify", "photo.jpg", *url).stdout
    fit = run("tabular", "fit", top / "train.csv", "--target", "plan", "--method", "paper", *url)
    assert fit.returncode == 0
    predicted = run("tabular", "predict", top / "rows.xlsx", "--model", "train", *url).stdout
    assert "prediction" in predicted
    service.http.delete("/tabular/models/train").raise_for_status()
    for mistake in ("index", "photos"), ("reindex",), ("list", "--data-dir", "data"):
        assert run(*mistake, *url).returncode == 2
    assert not (top.cwd() / "data").exists()
