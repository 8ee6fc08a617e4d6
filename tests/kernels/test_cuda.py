"""Tests marked `cuda` run on a GPU or in numba's simulator; those marked `gpu` need a GPU."""

import pickle

import numpy as np
import pytest

import edge_color as ec
from edge_color.diagnostics.reference import reference_result
from edge_color.formats import FORMATS, PixelFormat
from edge_color.kernels.backend import Job, run_job
from edge_color.kernels.cpu import CpuBackend
from edge_color.kernels.sampler import Sampler
from edge_color.kernels.selection import Selection
from edge_color.runtime.devices import cuda_backend
from edge_color.runtime.frames import as_frame
from tests.kernels.cases import assert_exact, noise_in, on_host
from tests.scenes import landscape, noise, random_palette, refusal, swapped

PALETTE = random_palette(1)
JOBS = [
    ("bgr", 5, 16, ["c0"], "rgb", "white", 0),
    ("bgr", 1, 1, ["c0"], "bgr", "white", 0),
    ("bgr", 5, 13, ["c0", "c2"], "gbr", "keep", 0),
    ("bgr", 6, 12, ["c0", "c1", "c2"], "brg", "white", 3),
    ("bgr", 6, 9, ["c0", "c1"], "rgb", "mask", 5),
    ("bgrx", 3, 132, ["c0", "c1"], "rgb", "white", 0),
    ("bgrx", 3, 7, ["c0"], "bgr", "none", 0),
    ("nv12", 4, 12, ["c0", "c1"], "bgr", "white", 0),
    ("yuyv", 4, 10, ["c0", "c1"], "rgb", "white", 0),
]


def to_device(array):
    from numba import cuda

    return cuda.to_device(array)


# The simulator has no arrays that other libraries could have made.
PLACES = [
    pytest.param(None, marks=pytest.mark.cuda, id="host"),
    pytest.param(to_device, marks=pytest.mark.gpu, id="device"),
]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(("format", "height", "width", "names", "order", "paint", "median"), JOBS)
def test_equals_the_reference(format, height, width, names, order, paint, median, place):
    frame = noise_in(format, height, width)
    assert_exact(frame, PALETTE, names, order, paint, median, format, place, device="cuda")


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("format", FORMATS)
def test_every_format_equals_opencv(format, place):
    for width, image in (10, True), (12, False):
        frame, options = noise_in(format, 6, width), {"device": "cuda", "image": image}
        assert_exact(frame, PALETTE, ["c0"], format=format, place=place, **options)


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("median", [0, 3])
def test_zones_and_targets_equal_the_cpus(median, place):
    frame, zones = noise(12, 24, 3), [ec.Zone(name="z", points=[(1, 1), (22, 3), (9, 11)])]
    options = {"median": median, "zones": zones, "targets": ec.TargetSettings(keep_specks=True)}
    on_gpu, on_cpu = (
        ec.Pipeline(PALETTE.names, PALETTE, "rgb", device=device, **options).process(array)
        for device, array in (("cuda", place(frame) if place else frame), ("cpu", frame))
    )
    assert np.array_equal(on_host(on_gpu.image), on_cpu.image)
    assert np.array_equal(on_gpu.regions.runs, on_cpu.regions.runs)
    assert on_gpu.targets == on_cpu.targets
    assert on_gpu.found


@pytest.mark.cuda
def test_reused_buffers_never_change_a_result():
    pipeline, frames = (
        ec.Pipeline("c0", PALETTE, "rgb", device="cuda"),
        noise(3, 4, 12, 3)[:, :, 2:10],
    )
    outs = [None, np.empty((4, 8, 3), np.uint8), np.empty((4, 9, 3), np.uint8)[:, 1:]]
    for frame, result in [
        (f, pipeline.process(f, out)) for f, out in zip(frames, outs, strict=True)
    ]:
        assert np.array_equal(result.image, reference_result(frame, PALETTE, ["c0"], "rgb")[0])


@pytest.mark.cuda
@pytest.mark.parametrize("format", ["bgr", "i420"])
def test_samples_equal_the_cpus(format):
    frame = as_frame(noise_in(format, 20, 44), PixelFormat(format))[0]
    gpu, cpu = Sampler(cuda_backend(), frame), Sampler(CpuBackend(), frame)
    assert np.array_equal(gpu.thumbnail(8)(), cpu.thumbnail(8)())
    assert np.array_equal(gpu.rows(3), cpu.rows(3))


@pytest.mark.cuda
def test_video_frames_are_taken_with_their_padding():
    import av

    video = av.VideoFrame.from_ndarray(noise(7, 11, 3), format="bgr24").reformat(format="yuv420p")
    on_gpu, on_cpu = (
        ec.Pipeline("c0", PALETTE, "bgr", device=device).process(video)
        for device in ("cuda", "cpu")
    )
    assert np.array_equal(on_gpu.image, on_cpu.image)


@pytest.mark.cuda
def test_mapped_buffers():
    from edge_color.kernels.cuda.backend import CudaBackend

    gpu, arrays = CudaBackend(mapped=True), noise(3, 4, 8, 3)
    job = Job(Selection(PALETTE, PALETTE.names), "rgb", median=3)
    results = [run_job(gpu, as_frame(array, PixelFormat())[0], job) for array in arrays]
    for array, (image, matches) in zip(arrays, results, strict=True):
        expected = reference_result(array, PALETTE, PALETTE.names, "rgb", median=3)
        assert np.array_equal(image, expected[0])
        assert np.array_equal(matches.mask(), expected[1])


@pytest.mark.gpu
def test_the_median_reads_no_mapped_memory(monkeypatch):
    from edge_color.kernels.cuda.backend import CudaBackend

    gpu, read, median = CudaBackend(mapped=True), [], CudaBackend.median
    monkeypatch.setattr(gpu, "median", lambda m, *rest: read.append(m) or median(gpu, m, *rest))
    frame = as_frame(noise(4, 8, 3), PixelFormat())[0]
    run_job(gpu, frame, Job(Selection(PALETTE, ["c0"]), median=3))
    assert [matches.codes.mapped for matches in read] == [False]


@pytest.mark.gpu
def test_a_mapped_array_is_read_where_it_lies():
    from numba import cuda

    array = cuda.mapped_array((4, 8, 3), np.uint8)
    array[...] = noise(4, 8, 3)
    assert not cuda_backend().load(as_frame(array, PixelFormat())[0]).leases
    result = ec.Pipeline("c0", PALETTE, "rgb", device="cuda").process(array)
    assert np.array_equal(result.image, reference_result(array, PALETTE, ["c0"], "rgb")[0])


@pytest.mark.gpu
def test_convert_uploads_and_waits_only_once(monkeypatch):
    pipeline, array = ec.Pipeline(order="rgb"), noise(4, 8, 3)
    pipeline.convert(frame := to_device(array))
    monkeypatch.delattr("numba.cuda.synchronize")
    monkeypatch.delattr("numba.cuda.to_device")
    assert np.array_equal(on_host(pipeline.convert(frame, "rgb")), array[..., ::-1])


@pytest.mark.gpu
def test_blobs_download_runs_and_no_mask(monkeypatch):
    from numba.cuda.cudadrv.devicearray import DeviceNDArray

    (array,) = landscape((640, 360))
    result = ec.Pipeline("red", order="bgr", image=False).process(to_device(array))
    sizes, copy = [], DeviceNDArray.copy_to_host
    monkeypatch.setattr(
        DeviceNDArray, "copy_to_host", lambda a, *b, **c: sizes.append(a.nbytes) or copy(a, *b, **c)
    )
    assert result.blobs == ec.Pipeline("red", order="bgr").process(array).blobs != []
    assert 0 < sum(sizes) < array[..., 0].size / 20


@pytest.mark.gpu
def test_a_gpu_result_is_pickled_to_the_host():
    array, pipeline = noise(6, 12, 3), ec.Pipeline(["c0", "c1"], PALETTE, "rgb")
    result = pipeline.process(to_device(array))
    assert result.mask.shape == (6, 12)
    copy, expected = pickle.loads(pickle.dumps(result)), pipeline.process(array)
    for name in ("image", "mask", "labels"):
        assert np.array_equal(getattr(copy, name), getattr(expected, name))


def test_cuda_never_falls_back_in_silence(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    monkeypatch.delenv("NUMBA_ENABLE_CUDASIM", raising=False)
    assert "--device cpu" in refusal("stream", "--demo", "--device", "cuda")


@pytest.mark.gpu
def test_every_colour():
    colours = np.arange(1 << 24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)
    assert_exact(colours[..., :3].copy(), PALETTE, PALETTE.names, device="cuda")


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["numba.cuda", "cupy", "torch"])
def test_gpu_arrays_stay_on_the_gpu(library):
    from numba import cuda

    module = pytest.importorskip(library)
    upload = {
        "numba.cuda": cuda.to_device,
        "cupy": lambda a: module.asarray(a),
        "torch": lambda a: module.from_numpy(a).cuda(),
    }[library]
    frame = swapped(landscape((640, 360))[0])
    with ec.Pipeline("red", median=5) as pipeline:
        result = pipeline.process(upload(frame))
        image, mask = reference_result(frame, pipeline.palette, ["red"], "rgb", median=5)
        assert result.order == "rgb"
        assert np.array_equal(cuda.as_cuda_array(result.image).copy_to_host(), image)
        assert np.array_equal(cuda.as_cuda_array(result.labels).copy_to_host() >= 0, mask > 0)
        assert sum(blob.area for blob in result.blobs) == np.count_nonzero(mask)
        pipeline.process(in_place := upload(frame), out=in_place)
        assert np.array_equal(cuda.as_cuda_array(in_place).copy_to_host(), image)


@pytest.mark.gpu
def test_the_producers_stream_is_respected():
    torch = pytest.importorskip("torch")
    frame, pipeline = noise(1080, 1920, 3), ec.Pipeline("c0", PALETTE, "rgb")
    source = torch.from_numpy(frame).cuda()
    pipeline.process(source)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        late = torch.zeros_like(source)
        torch.cuda._sleep(10**8)
        late.copy_(source)
        image = torch.as_tensor(pipeline.process(late).image, device="cuda").cpu().numpy()
    assert np.array_equal(image, reference_result(frame, PALETTE, ["c0"], "rgb")[0])
