import logging
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from edge_color.cli import options
from edge_color.errors import InputError, require

log = logging.getLogger(__name__)


def train(
    kind: Annotated[
        str, Argument(metavar="scorer|detector", help="Six orders, or RGB against BGR.")
    ],
    data: Annotated[Path, Option(metavar="DIR", help="Ordinary photos in their true colours.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="By default runs/KIND.")
    ] = None,
    arch: Annotated[
        str | None,
        Option(
            metavar="shipped|mobilenet|paper|softmax|joint",
            help="By default the shipped model is fine-tuned.",
        ),
    ] = None,
    from_scratch: Annotated[
        bool, Option("--from-scratch", "--from-imagenet", help="Train the shipped design anew.")
    ] = False,
    weights: Annotated[
        Path | None, Option(metavar="FILE", help="Start from this checkpoint.")
    ] = None,
    hold_out: Annotated[
        list[str] | None, Option(metavar="SUBFOLDER", help="Validate on this one.")
    ] = None,
    epochs: int | None = None,
    batch: int | None = None,
    size: Annotated[int | None, Option(help="The thumbnail's side.")] = None,
    learning_rate: float | None = None,
    g: Annotated[str | None, Option(metavar="tanh|identity", help="In the ranking loss.")] = None,
    temperature: Annotated[float | None, Option(help="T in the ranking loss.")] = None,
    max_draws: Annotated[int | None, Option(help="Augmented copies of each photo.")] = None,
    seed: int | None = None,
    bfloat16: Annotated[
        bool | None, Option("--bfloat16", help="Faster, on a GPU or CPU that has it.")
    ] = None,
    device: Annotated[str, Option(metavar="auto|cpu|cuda")] = "auto",
    resume: Annotated[bool, Option("--resume", help="Go on from the output's checkpoint.")] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Train or fine-tune an order model on a folder of photos."""
    for module in ("torch", "safetensors", "onnx"):
        require(module, "Training", "train")
    from edge_color.cli.terminal import print_table, progress_bar
    from edge_color.files import check_output
    from edge_color.pictures import find_pictures
    from edge_color.training import run
    from edge_color.training.fit import fit
    from edge_color.training.photos import load_photos
    from edge_color.training.to_onnx import write_onnx

    given: dict[str, object] = {
        "kind": kind,
        "arch": arch,
        "epochs": epochs,
        "batch": batch,
        "size": size,
        "max_draws": max_draws,
        "bfloat16": bfloat16,
    }
    given |= {"learning_rate": learning_rate, "g": g, "temperature": temperature, "seed": seed}
    changes: dict[str, object] = {name: value for name, value in given.items() if value is not None}
    device = run.choose_device(device)
    folder = output or Path("runs") / kind
    saved, model = folder / "checkpoint.safetensors", folder / f"{kind}.onnx"
    if not resume and saved.exists() and not overwrite:
        raise InputError(f"{saved} already exists; pass --resume to go on, or --overwrite.")
    check_output(model, overwrite=overwrite or resume)
    parts = run.split(find_pictures(data), data, hold_out or ())
    start = (
        run.resumed(saved, changes)
        if resume
        else run.starting_point(changes, weights, from_scratch)
    )
    with progress_bar() as bar:
        side = start.settings.size * 9 // 8
        photos, held = (load_photos(bar.track(part, description="Reading"), side) for part in parts)
        if len(photos) < run.MIN_PHOTOS or not held:
            raise InputError(
                f"{data} gives {len(photos)} photos to train on and {len(held)} to validate on; "
                f"at least {run.MIN_PHOTOS} and 1 are needed."
            )
        log.info("Training on %d photos (%s), validating on %d.", len(photos), device, len(held))
        start, batches = run.prepare(start, photos, partial(bar.track, description="Features"))
        task = bar.add_task("Training", total=start.settings.epochs, completed=start.epochs_done)

        def show(epochs_done: float, loss: float) -> None:
            bar.update(
                task, completed=epochs_done, description=f"Epoch {epochs_done:.1f}, loss {loss:.3f}"
            )

        trained = fit(start, batches, saved, device=device, on_step=show)
    finished, shares = run.finish(trained, list(held.values()), device)
    finished.save(saved)
    write_onnx(finished, model)
    print_table(("order", "right"), [(order, f"{share:.1%}") for order, share in shares.items()])
    log.info("Saved %s; use it with --model.", model)
