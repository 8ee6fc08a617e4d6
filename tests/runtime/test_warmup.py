import numba

import edge_color as ec
from edge_color.runtime.warmup import warm_up
from tests.kernels.cases import noise_in


def test_a_usual_stream_needs_no_new_code_after_warming_up(monkeypatch):
    warm_up()
    monkeypatch.delattr(numba.core.dispatcher.Dispatcher, "compile")
    for format, image in ("i420", False), ("bgr", True):
        with ec.Pipeline("orange", format=format, image=image, targets=True) as pipeline:
            results = [pipeline.process(noise_in(format, 48, 64, seed)) for seed in range(40)]
        assert results[-1].blobs and results[-1].mask.any()
