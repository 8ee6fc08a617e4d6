"""What the NVIDIA driver says of the GPU. Asking it needs no toolkit, numba or PyCUDA."""

import ctypes
import platform
import sys
from typing import NamedTuple

DRIVER = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
NO_GPU = "No NVIDIA driver or GPU was found; check that `nvidia-smi` lists one."
CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76  # values of CUdevice_attribute in cuda.h


class Gpu(NamedTuple):
    name: str
    capability: tuple[int, int]
    cuda: int
    """The newest major version of CUDA that the driver runs."""

    def __str__(self) -> str:
        return f"{self.name} {self.capability}"


def find_gpu() -> Gpu | None:
    """GPU 0, or None without a driver or a device."""
    try:
        driver = ctypes.CDLL(DRIVER)
    except OSError:
        return None
    device, major, minor, version = (ctypes.c_int() for _ in range(4))
    name = ctypes.create_string_buffer(256)
    if (  # each call returns an error code, and 0 on success
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(device), 0)
        or driver.cuDeviceGetName(name, len(name), device)
        or driver.cuDeviceGetAttribute(ctypes.byref(major), CAPABILITY_MAJOR, device)
        or driver.cuDeviceGetAttribute(ctypes.byref(minor), CAPABILITY_MINOR, device)
        or driver.cuDriverGetVersion(ctypes.byref(version))
    ):
        return None
    return Gpu(name.value.decode(), (major.value, minor.value), version.value // 1000)


def why_no_cuda() -> str:
    """The cause and the remedy, for when numba cannot run kernels on a GPU."""
    if (gpu := find_gpu()) is None:
        return NO_GPU
    if "tegra" in platform.release():
        remedy = "`sudo apt-get install nvidia-jetpack`"
    else:
        # CUDA 13 no longer compiles for cards older than capability 7.5.
        extra = "cuda13" if gpu.cuda >= 13 and gpu.capability >= (7, 5) else "cuda12"
        remedy = f"`pip install '.[{extra}]'` in the edge-color checkout"
    return f"The {gpu.name} has a driver, but numba finds no CUDA compiler for it; run {remedy}."
