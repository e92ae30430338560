from tests.gallery.shoots import lay_out


def test_a_folder_of_placeholders_is_counted_and_explained(gallery, tmp_path):
    placeholders = dict.fromkeys([".IMG_1.HEIC.icloud", "2021/.IMG_2.jpg.icloud"], b"bplist00")
    done = gallery.index(lay_out(tmp_path / "photos", placeholders))
    assert (done.total, done.failed, done.skipped) == (0, 0, {".icloud": 2})
    (warning,) = done.warnings
    assert "(2) are only in iCloud" in warning and "Download Now" in warning
