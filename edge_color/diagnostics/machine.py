"""The hardware and the versions that a figure belongs to."""

import platform
import re
import shutil
import subprocess
from importlib import metadata
from pathlib import Path

from edge_color.gpu import find_gpu
from edge_color.libraries import load
from edge_color.threads import usable_cores

PACKAGES = ("edge-color", "numpy", "numba", "onnxruntime", "av")
OPTIONAL = ("numba-cuda", "tensorrt", "tensorrt-rtx", "pycuda", "onnx", "torch")
JETSON_RELEASE = Path("/etc/nv_tegra_release")
CPU_CLOCK = Path("/sys/devices/system/cpu/cpu0/cpufreq/scaling_cur_freq")
GPU_CLOCKS = Path("/sys/class/devfreq")


def _text(path: Path) -> str:
    try:
        return path.read_text().strip("\0\n ")
    except OSError:
        return ""


def version_of(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _jetson() -> dict[str, str]:
    facts = {
        "board": _text(Path("/proc/device-tree/model")),
        "l4t": _text(JETSON_RELEASE).split("\n")[0],
    }
    if shutil.which("nvpmodel"):
        answer = subprocess.run(["nvpmodel", "-q"], capture_output=True, text=True, check=False)
        facts["power mode"] = " ".join(answer.stdout.split())
    if clock := _text(CPU_CLOCK):
        facts["cpu clock"] = f"{int(clock) // 1000} MHz"
    for path in GPU_CLOCKS.glob("*/cur_freq"):
        if clock := _text(path):
            facts[f"{path.parent.name} clock"] = f"{int(clock) // 10**6} MHz"
    return facts


def describe_system() -> dict[str, str]:
    """What can be told without loading a library, any of which may be broken."""
    model = re.search(r"model name\s*: (.*)", _text(Path("/proc/cpuinfo")))
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "cpu": f"{model[1] + ', ' if model else ''}{usable_cores()} cores",
        **(_jetson() if JETSON_RELEASE.exists() else {}),
        "python": platform.python_version(),
        **{name: version for name in PACKAGES + OPTIONAL if (version := version_of(name))},
    }


def describe_machine() -> dict[str, str]:
    return describe_system() | {
        "compiled for": load("llvmlite.binding").get_host_cpu_name(),
        "gpu": str(find_gpu() or "none"),
        "opencv": load("cv2").__version__,  # JetPack's has no package metadata
    }


def process_status(field: str) -> int | None:
    """From Linux: `VmHWM` is the peak memory and `VmRSS` the present, in KiB; `Threads` a count."""
    match = re.search(rf"{field}:\s*(\d+)", _text(Path("/proc/self/status")))
    return int(match[1]) if match else None
