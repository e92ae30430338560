"""Two real services that share a PostgreSQL database and an index, and no folder."""

from tests.pictures import encoded
from tests.serving import serving, until
from tests.tabular.made import customers


def test_any_host_answers_and_one_can_die(tmp_path, look_bundle, postgres, server):
    photos, servers = tmp_path / "photos", {"database_url": postgres, "qdrant_url": server.url}
    photos.mkdir()
    (photos / "bird.png").write_bytes(encoded("bird"))
    with (
        serving(tmp_path / "one", look_bundle, photos, **servers) as one,
        serving(tmp_path / "two", cache_dir=tmp_path / "cache", **servers) as two,
    ):
        for thing in "dog", "cat":
            one.http.put(f"/images/{thing}", content=encoded(thing, "chair")).raise_for_status()
        swap = two.http.post("/search?id=dog&replace=dog&with=cat").json()
        assert swap["hits"][0]["id"] == "cat"

        two.http.put("/labels/Rex", json={"yes": ["dog"], "no": ["cat"]}).raise_for_status()
        until(lambda: one.http.get("/images?must=Rex").json()["total"])
        table = {"file": ("t.csv", customers(30).to_csv(index=False))}
        one.http.put(
            "/tabular/models/plans?target=plan&method=paper", files=table
        ).raise_for_status()
        [bird] = until(lambda: two.http.get("/images?name=bird").json()["images"])
        one.process.kill()

        assert two.http.get("/tabular/models/plans").json()["target"] == "plan"
        assert two.http.get(bird["preview_url"]).content.startswith(b"\xff\xd8")
        (photos / "bird.png").unlink()
        unseen = two.http.get(f"/images/{bird['id']}/original")
        assert unseen.status_code == 404 and "another host" in unseen.text
        assert two.http.delete("/images/cat").is_success
        assert two.http.get("/images").json()["total"] == 2
    assert not [*tmp_path.rglob("*.sqlite"), *tmp_path.rglob("*.model")]


def test_a_service_that_starts_before_postgresql_waits_and_names_it(tmp_path, bundle, server):
    servers = {"database_url": "postgresql://me:sesame@127.0.0.1:1/db", "qdrant_url": server.url}
    with serving(tmp_path, bundle, ready=False, **servers) as service:
        until(lambda: "PostgreSQL at 127.0.0.1:1/db" in service.http.get("/ready").text)
        assert service.http.get("/images").status_code == 503
        assert "sesame" not in service.log()
