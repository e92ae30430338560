import os
import sys

import pytest

from codir.files import replacing

fcntl = pytest.importorskip("fcntl")


def test_on_macos_a_durable_write_waits_for_the_drive_itself(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(
        fcntl, "fcntl", lambda file, job: synced.append((os.fstat(file).st_ino, job))
    )
    with replacing(tmp_path / "file") as draft:
        draft.write_text("words")
    assert synced == [((tmp_path / "file").stat().st_ino, 51), (tmp_path.stat().st_ino, 51)]
