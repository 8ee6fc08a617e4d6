"""Turning what a caller hands in into a frame, and checking it. The kernels check nothing."""

import sys
from typing import Any

import numpy as np

from edge_color.channels import check_size
from edge_color.errors import InputError
from edge_color.formats import FORMAT_OF_NAME, PACKED3, YUV, YUV_WEIGHTS, Layout, PixelFormat
from edge_color.kernels.frame import Frame, has_dense_rows, host_frame

# FFmpeg's AVColorSpace and AVColorRange. In each, None is "unspecified".
AV_MATRICES = {1: "bt709", 2: None, 5: "bt601", 6: "bt601"}
AV_RANGES = {0: None, 1: "limited", 2: "full"}
_UNNAMED = PixelFormat()


def is_on_gpu(array: Any) -> bool:
    return not isinstance(array, np.ndarray) and hasattr(array, "__cuda_array_interface__")


def _is_a(value: Any, module: str, name: str) -> bool:
    """No object comes from a library that has not been imported, so this imports none."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def as_frame(given: Any, pixel_format: PixelFormat) -> tuple[Frame, str]:
    """The frame, and the order that its format names. `pixel_format` describes arrays."""
    if isinstance(given, np.ndarray):
        return host_frame(given, pixel_format.layout(given.shape, given.dtype)), pixel_format.order
    if _is_a(given, "av", "VideoFrame"):
        return _video_frame(given, pixel_format)
    if _is_a(given, "PIL.Image", "Image"):
        array = np.asarray(given if given.mode in ("RGB", "RGBA", "RGBX") else given.convert("RGB"))
        return as_frame(array, _UNNAMED)[0], "rgb"
    if is_on_gpu(given):
        from edge_color.kernels.cuda.memory import gpu_frame  # Importing numba.cuda takes a while.

        interface = given.__cuda_array_interface__
        layout = pixel_format.layout(tuple(interface["shape"]), np.dtype(interface["typestr"]))
        return gpu_frame(given, layout), pixel_format.order
    hint = "; a failed capture gives None" if given is None else ""
    if _is_a(given, "torch", "Tensor"):
        hint = "; for a tensor on the CPU, pass frame.numpy()"
    raise InputError(
        "Expected a frame as a NumPy or GPU array, an av.VideoFrame or a PIL image, "
        f"got {type(given).__name__}{hint}."
    )


def _video_frame(video: Any, defaults: PixelFormat) -> tuple[Frame, str]:
    """Its planes are read in place where they can be; else FFmpeg converts it first."""
    check_size(video.height, video.width)
    name, planes = video.format.name, video.planes
    # In FFmpeg these two names mean one byte a pixel, where in ROS they mean three.
    known = None if name in ("rgb8", "bgr8") else FORMAT_OF_NAME.get(name)
    if (
        known is None
        or (known.packing.encoding == YUV and video.colorspace not in AV_MATRICES)
        or planes[0].line_size < 0  # FFmpeg flips a picture by counting its rows backwards.
    ):
        return _video_frame(video.reformat(format="bgra" if name == "bgr24" else "bgr24"), defaults)
    matrix = AV_MATRICES.get(video.colorspace) or defaults.yuv_matrix
    span = AV_RANGES[video.color_range] or ("full" if "yuvj" in name else defaults.yuv_range)
    layout = Layout(known.packing, video.height, video.width, YUV_WEIGHTS[matrix, span])
    shapes = known.packing.plane_shapes(video.height, video.width)
    return Frame(layout, tuple(map(_plane_rows, planes, shapes))), known.order


def _plane_rows(plane: Any, shape: tuple[int, int]) -> Any:
    return np.ndarray(shape, np.uint8, plane, strides=(plane.line_size, 1))


def check_out(out: Any, frame: Frame) -> None:
    expected = (frame.layout.height, frame.layout.width, 3)
    if frame.on_gpu:
        if not is_on_gpu(out):
            raise InputError(
                f"The frame is on a GPU, so out must be too; got {type(out).__name__}."
            )
        interface = out.__cuda_array_interface__
        shape, dtype, read_only = interface["shape"], interface["typestr"], interface["data"][1]
    elif isinstance(out, np.ndarray):
        shape, dtype, read_only = out.shape, out.dtype, not out.flags.writeable
    else:
        raise InputError(f"Expected out as a NumPy array, got {type(out).__name__}.")
    if tuple(shape) != expected or np.dtype(dtype) != np.uint8:
        raise InputError(
            f"Expected out as uint8 of shape {expected}, "
            f"got {np.dtype(dtype)} of shape {tuple(shape)}."
        )
    if read_only:
        raise InputError("out is read-only; give an array that can be written.")


def can_write_directly(out: Any, frame: Frame) -> bool:
    """Whether the pass can write to `out` while it is still reading the frame."""
    if frame.on_gpu:
        return True
    if not has_dense_rows(out):
        return False
    if not any(np.may_share_memory(out, plane) for plane in frame.planes):
        return True
    rows = frame.planes[0]
    same_place = (out.ctypes.data, out.strides[0]) == (rows.ctypes.data, rows.strides[0])
    return same_place and frame.layout.packing == PACKED3
