"""Run by torchrun, this file fits a line and saves its weights."""

import sys
from pathlib import Path

import numpy as np
import torch

from codir_training.loop import fit
from codir_training.options import Options
from codir_training.world import World, join
from tests.training.launch import torchrun


class Line(torch.nn.Linear):
    def forward(self, batch):
        return (super().forward(batch["x"]) - batch["x"].prod(1, keepdim=True)).square().mean()


def fitted(world, folder):
    def example(i, _):
        return {"x": np.random.default_rng(i).random(3, np.float32)}

    torch.manual_seed(0)
    line, options = Line(3, 1), Options.of(epochs=3, batch_size=8, learning_rate=0.1)
    fit(line, [{"params": line.parameters()}], example, np.arange(32), options, world, folder / "s")
    return line.weight.detach()


def test_two_processes_take_the_steps_that_one_does(tmp_path):
    torchrun("-m", "tests.training.test_world", tmp_path / "two")
    alone = fitted(World(), tmp_path / "one")
    for rank in 0, 1:
        torch.testing.assert_close(torch.load(tmp_path / f"two-{rank}"), alone, atol=0.01, rtol=0)


if __name__ == "__main__":
    with join("cpu") as world:
        torch.save(fitted(world, Path(sys.argv[1])), f"{sys.argv[1]}-{world.rank}")
