import json
import math
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

import edge_color as ec
from edge_color.errors import InputError
from edge_color.inference.model import shipped_model
from edge_color.inference.onnx_runner import OnnxRunner
from edge_color.inference.probes import probe_thumbnails
from edge_color.order.classifier import thumbnail_of
from edge_color.order.evidence import TWO_ORDERS
from edge_color.pictures import write_picture
from edge_color.training.checkpoint import Checkpoint
from edge_color.training.evaluation import accuracy
from edge_color.training.features import draws_of
from edge_color.training.fit import fit, learning_rate
from edge_color.training.networks import MobileNet
from edge_color.training.photos import PhotoBatches
from edge_color.training.ranking import ranking_loss
from edge_color.training.run import prepare, resumed, shipped_checkpoint, starting_point
from edge_color.training.settings import Settings, settings_for
from edge_color.training.to_onnx import torch_scorer, write_onnx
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
    trained = fit(
        Checkpoint.untrained(settings), PhotoBatches(PHOTOS * 25, settings), Path("c.safetensors")
    )
    thumbnails = [thumbnail_of(photo, 32) for photo in PHOTOS]
    assert accuracy(torch_scorer(trained), thumbnails, TWO_ORDERS)["total"] > 0.9


def test_a_resumed_run_equals_an_unbroken_one():
    settings, path = Settings(size=32, epochs=2, batch=6), Path("c.safetensors")
    whole = fit(
        Checkpoint.untrained(settings), PhotoBatches(PHOTOS, settings), Path("whole.safetensors")
    )
    fit(
        Checkpoint.untrained(settings.model_copy(update={"epochs": 1})),
        PhotoBatches(PHOTOS, settings),
        path,
    )
    pieced = fit(resumed(path, {"epochs": 2}), PhotoBatches(PHOTOS, settings), path)
    torch.testing.assert_close(pieced.weights, whole.weights)
    with pytest.raises(InputError, match="size 32"):
        resumed(path, {"size": 64})


def test_a_pickle_is_never_loaded():
    torch.save({}, "c.pt")
    with pytest.raises(InputError, match=r"c\.pt is not a checkpoint"):
        Checkpoint.load(Path("c.pt"))


def test_the_shipped_weights_are_the_shipped_model():
    runner, probes = OnnxRunner(shipped_model("detector")), probe_thumbnails(168, 6)[3:]
    assert np.allclose(torch_scorer(shipped_checkpoint())(probes), runner.scores(probes), atol=1e-3)


def test_a_version_1_checkpoint_opens_whole_and_can_be_fine_tuned():
    network = MobileNet(TWO_ORDERS, pretrained=False).eval()
    torch.nn.init.normal_(network.backbone.classifier.weight)
    settings = {"kind": "detector", "arch": "shipped", "size": 48, "camera_looks": True}
    notes = {
        "format": "edge-color-checkpoint-1",
        "settings": json.dumps(settings),
        "epochs_done": "7",
        "confidence": json.dumps({"two_orders": {"scale": 2, "sure": 5, "tau": 1}}),
    }
    save_file({f"weights/{k}": v for k, v in network.state_dict().items()}, "old.st", notes)
    old = Checkpoint.load(Path("old.st"))
    assert (old.epochs_done, old.settings.augment, old.confidence.two_orders.sure) == (7, True, 5)
    torch.testing.assert_close(old.network().state_dict(), network.state_dict())
    write_onnx(old, Path("old.onnx"))
    assert any(ec.detect_order(PHOTOS[0], model="old.onnx").scores)
    start = starting_point({"kind": "scorer", "epochs": 1}, Path("old.st"), False)
    assert (
        fit(
            *prepare(start, {Path("a"): PHOTOS[0], Path("b"): PHOTOS[1]}), Path("new.st")
        ).settings.arch
        == "mobilenet"
    )


def test_small_folders_are_drawn_from_more_often():
    paths = [Path(f"many/{n}") for n in range(1600)] + [Path(f"few/{n}") for n in range(100)]
    assert np.bincount(draws_of(paths, 8))[[0, -1]].tolist() == [1, 4]


def test_fine_tuning_learns_a_camera_and_every_command_takes_the_model():
    """To the shipped model, this camera's true colours look swapped."""
    odd = [swapped(photo) for photo in landscape(count=12)]
    for number, photo in enumerate(odd):
        write_picture(f"photos/{number}.jpg", photo)
    Path("photos/0-broken.jpg").touch()
    train = "train", "detector", "--data", "photos", "--max-draws", 3, "--learning-rate", 0.001
    done = cli(*train)
    assert b"total" in done.stdout and "0-broken.jpg" in done.errors
    model = "runs/detector/detector.onnx"
    assert [ec.detect_order(odd[0], model=m).order for m in (None, model)] == ["rgb", "bgr"]
    assert "--resume" in refusal(*train)
    assert "scorer" in refusal("check", "photos", "--any-order", "--model", model)
    exported = cli("export", "runs/detector/checkpoint.safetensors", "--onnx-only")
    assert b"from Torch" in exported.stdout
