"""The CUDA pass at 4K, beside the card's copy bandwidth and Torch: python benchmarks/gpu.py"""

import numpy as np
import torch
from data import print_row

import edge_color as ec
from edge_color.diagnostics.bench import SIZES
from edge_color.diagnostics.machine import describe_machine
from edge_color.diagnostics.timing import race
from edge_color.kernels.selection import Selection
from edge_color.video.demo import demo_pictures

QUEUED = 20


def torch_pass(selection, device):
    """The same job on RGB frames, by Torch's quickest route: one gather from a table of colours."""
    bits = np.unpackbits(selection.table("bgr").bits, bitorder="little")
    table = torch.from_numpy(bits * np.uint8(255)).to(device)

    def run(frame):
        wide = frame.int()
        mask = table[wide[..., 2] | wide[..., 1] << 8 | wide[..., 0] << 16]
        return frame.flip(2) | mask[..., None]

    return run


def kernel_ms(work):
    """Time on the device alone. The launches are queued behind a wait, so none arrives late."""
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    times = []
    for _ in range(9):
        torch.cuda._sleep(2 * 10**8)
        start.record()
        for number in range(QUEUED):
            work(number)
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / QUEUED)
    return float(np.median(times))


def main():
    print(describe_machine())
    pictures = demo_pictures(SIZES["4K"])
    frames = [
        torch.from_numpy(next(pictures)).cuda().flip(2) for _ in range(8)
    ]  # outgrow the cache
    outs, pipeline = [frame.clone() for frame in frames], ec.Pipeline("color8", order="rgb")
    peer = torch_pass(Selection(pipeline.palette, pipeline.filter), "cuda")
    jobs = {
        "edge-color": lambda n: pipeline.process(frames[n % 8], out=outs[n % 8]),
        "Torch": lambda n: peer(frames[n % 8]),
        "copy": lambda n: outs[n % 8].copy_(frames[n % 8]),
    }
    jobs["edge-color"](0)
    assert torch.equal(outs[0], peer(frames[0]))
    calls = race(
        {name: lambda n, w=work: (w(n), torch.cuda.synchronize()) for name, work in jobs.items()}, 1
    )
    ms = {name: kernel_ms(work) for name, work in jobs.items()}
    print_row("job", "on the device, ms", "whole call, ms")
    for name in jobs:
        print_row(name, ms[name], calls[name].p50)
    print(
        f"Share of copy bandwidth: {(7 / ms['edge-color']) / (6 / ms['copy']):.0%}"
    )  # bytes a pixel
    print(f"Times as fast as Torch: {ms['Torch'] / ms['edge-color']:.1f}")


if __name__ == "__main__":
    main()
