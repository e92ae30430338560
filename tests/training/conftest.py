import pytest

from codir_training.data import read_photos
from codir_training.options import Options
from codir_training.run import train
from codir_training.world import World
from tests.backbones import write_dinov2
from tests.pictures import write_coco


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    return write_dinov2(tmp_path_factory.mktemp("backbone") / "tiny-dinov2", steps=100)


@pytest.fixture(scope="session")
def coco(tmp_path_factory):
    return write_coco(write_coco(tmp_path_factory.mktemp("coco"), 200), 60, "test", seed=1)


@pytest.fixture
def trained(tmp_path):
    """Trains in this process, which has PyTorch loaded already. Returns the bundle."""

    def run(photos, **options):
        options = Options.of(**{"environments": 16} | options)
        return train(read_photos(photos), tmp_path / "bundle", options, World())

    return run
