import math
from pathlib import Path

import numpy as np
import pytest
import torch

import edge_color as ec
from edge_color.errors import InputError
from edge_color.inference.model import shipped_model
from edge_color.inference.onnx_runner import OnnxRunner
from edge_color.inference.probes import probe_thumbnails
from edge_color.order.classifier import TWO_ORDERS, thumbnail_of
from edge_color.pictures import write_picture
from edge_color.training.checkpoint import Checkpoint
from edge_color.training.evaluation import accuracy
from edge_color.training.fit import fit, learning_rate, untrained
from edge_color.training.ranking import ranking_loss
from edge_color.training.run import resumed, shipped_weights
from edge_color.training.settings import Settings, settings_for
from edge_color.training.to_onnx import torch_scorer
from tests.scenes import cli, landscape, refusal, swapped

PHOTOS = landscape((64, 48), 12)


@pytest.mark.parametrize(("ranks", "y"), [((1, 0), 1), ((0, 1), 0), ((0, 0), 0.5)])
def test_the_loss_is_the_cross_entropy_of_the_pair(ranks, y):
    p = 1 / (1 + math.exp(-math.tanh(0.3) / 0.1))
    loss = ranking_loss(torch.tensor([[0.5, 0.2]]), torch.tensor([ranks]))
    assert loss.item() == pytest.approx(-y * math.log(p) - (1 - y) * math.log(1 - p), rel=1e-4)


def test_the_papers_schedule():
    settings = settings_for({"arch": "paper"})
    assert (settings.batch, learning_rate(settings, 2.5)) == (48, pytest.approx(0.001 * 0.98**2))


@pytest.mark.parametrize(
    ("arch", "kind"), [("paper", "scorer"), ("paper", "detector"), ("softmax", "detector")]
)
def test_the_papers_networks_learn(arch, kind):
    settings = Settings(arch=arch, kind=kind, size=32, epochs=1, batch=6)
    trained = fit(untrained(settings), PHOTOS * 25, Path("c.safetensors"))
    thumbnails = [thumbnail_of(photo, 32) for photo in PHOTOS]
    assert accuracy(torch_scorer(trained), thumbnails, TWO_ORDERS)["total"] > 0.9


def test_a_resumed_run_equals_an_unbroken_one():
    settings, path = Settings(size=32, epochs=2, batch=6), Path("c.safetensors")
    whole = fit(untrained(settings), PHOTOS, Path("whole.safetensors"))
    fit(untrained(settings.model_copy(update={"epochs": 1})), PHOTOS, path)
    pieced = fit(resumed(path, {"epochs": 2}), PHOTOS, path)
    torch.testing.assert_close(pieced.weights, whole.weights)
    with pytest.raises(InputError, match="size 32"):
        resumed(path, {"size": 64})


def test_a_pickle_is_never_loaded():
    torch.save({}, "c.pt")
    with pytest.raises(InputError, match=r"c\.pt is not a checkpoint"):
        Checkpoint.load(Path("c.pt"))


@pytest.mark.parametrize("kind", ["scorer", "detector"])
def test_the_shipped_weights_are_the_shipped_model(kind):
    runner = OnnxRunner(shipped_model(kind))
    probes = probe_thumbnails(settings_for({"kind": kind}).size, 8)
    scorer = torch_scorer(Checkpoint.load(shipped_weights(kind)))
    assert np.allclose(scorer(probes), runner.scores(probes), atol=1e-3)


def test_fine_tuning_gives_a_model_that_every_command_takes():
    for number, photo in enumerate(landscape(count=12)):
        write_picture(f"photos/{number}.jpg", photo)
    Path("photos/0-broken.jpg").touch()
    train = "train", "detector", "--data", "photos", "--epochs", 1
    done = cli(*train)
    assert b"total" in done.stdout and "0-broken.jpg" in done.errors
    assert "--resume" in refusal(*train)
    model, blue = "runs/detector/detector.onnx", swapped(landscape()[0])
    assert ec.Pipeline(model=model).process(blue).order == "rgb"
    cli("check", "photos/1.jpg", "--model", model)
    assert "scorer" in refusal("check", "photos", "--any-order", "--model", model)
    assert (
        b"from Torch" in cli("export", "runs/detector/checkpoint.safetensors", "--onnx-only").stdout
    )
