import re

import numpy as np

from codir.runtime.bundle.files import Bundle
from codir_training.data import read_photos
from codir_training.evaluation.metrics import Tagging
from codir_training.evaluation.report import write_report


def test_the_report_pictures_only_the_mistakes_and_the_surest_first(coco, bundle, tmp_path):
    truth = np.array([[1, 0], [1, 0], [0, 1], [0, 0]], bool)
    scores = np.array([[0.9, 0.1], [0.3, 0.1], [0.99, 0.9], [0.1, 0.1]])
    tagging = Tagging(["dog", "cat"], np.zeros(2, bool), truth, scores, scores > 0.5)
    model, photos = Bundle.find(bundle).manifest, read_photos(coco).photos[:4]
    write_report(tmp_path / "report.html", model, tagging, photos, losses=[2.0, 1.0])
    page = (tmp_path / "report.html").read_text("utf-8")
    assert re.findall(r'base64,[^"]+" alt="train/(\d)', page) == ["2", "1"]
    assert re.findall("(Missed|Wrongly saw) <b>dog", page) == ["Wrongly saw", "Missed"]
    assert tagging.figures()["tag_f1"] == (1 + 0 + 2 / 3 + 1) / 4
