"""Installs that are incomplete or broken, and machines with a driver but no toolkit."""

import os
import platform
import subprocess
from pathlib import Path

import pytest

from edge_color import gpu, libraries
from edge_color.diagnostics import doctor, self_tests
from edge_color.errors import UnavailableError
from tests.scenes import cli

DRIVER = """
#include <string.h>
int cuInit(unsigned flags) { return STATUS; }
int cuDeviceGet(int *device, int number) { *device = 0; return 0; }
int cuDeviceGetName(char *name, int room, int device) { strcpy(name, "RTX 2080"); return 0; }
int cuDeviceGetAttribute(int *out, int kind, int device) { *out = kind == 75 ? 7 : 5; return 0; }
int cuDriverGetVersion(int *version) { *version = VERSION; return 0; }
"""


def rows_of(output):
    lines = output.decode().partition("\n\n")[2].splitlines()
    return {line[:22].strip(): line[23:].split(maxsplit=1) for line in lines}


def test_doctor_proves_the_cpu():
    rows = rows_of(cli("doctor").stdout)
    assert rows["filter on the CPU"] == ["ok", "equals the reference"]
    assert rows["order on ONNX Runtime"][0] == "ok"


def test_doctor_notices_a_wrong_backend(monkeypatch):
    wrong = lambda frame, *_, **__: (frame, frame[..., 0])  # noqa: E731
    monkeypatch.setattr(self_tests, "reference_result", wrong)
    assert doctor.run_check("filter on the CPU").state == "failed"


def test_doctor_outlives_libraries_that_are_missing_broken_or_abort():
    Path("cv2.py").write_text("raise ModuleNotFoundError('No module named cv2', name='cv2')")
    Path("numba.py").write_text("raise ImportError('needs another NumPy')")
    Path("onnxruntime.py").write_text("import os; os.kill(os.getpid(), 9)")
    path = os.pathsep.join([str(Path.cwd()), os.environ.get("PYTHONPATH", "")])
    rows = rows_of(cli("doctor", status=1, env=os.environ | {"PYTHONPATH": path}).stdout)
    assert list(rows) == list(doctor.CHECKS) and rows["PyAV"][0] == "ok"
    for name in ("OpenCV", "numba", "ONNX Runtime"):
        assert rows[name][0] == "failed" and "pip install" in rows[name][1]


def test_a_jetson_is_sent_to_jetpacks_opencv_and_not_to_a_wheel(monkeypatch):
    monkeypatch.setattr(platform, "release", lambda: "5.15.148-tegra")
    message = str(libraries.unavailable("cv2", ImportError("absent")))
    assert "--system-site-packages" in message and "pip install" not in message
    with pytest.raises(UnavailableError, match="absent_library"):
        libraries.load("absent_library")


@pytest.mark.parametrize(
    ("status", "version", "advice"),
    [(0, 12060, "[cuda12]"), (0, 13000, "[cuda13]"), (100, 13000, "No NVIDIA driver or GPU")],
)
def test_a_driver_alone_names_the_gpu_and_the_extra(status, version, advice, need, monkeypatch):
    """The driver is a stand-in, so this checks our reading of its answers and nothing else."""
    options = f"-DSTATUS={status} -DVERSION={version} -shared -fPIC -x c - -o driver.so"
    subprocess.run([need("cc"), *options.split()], input=DRIVER, text=True, check=True)
    monkeypatch.setattr(gpu, "DRIVER", str(Path("driver.so").resolve()))
    assert advice in gpu.why_no_cuda()
    expected = ("missing", gpu.NO_GPU) if status else ("ok", "RTX 2080 (7, 5)")
    assert doctor.run_check("GPU")[1:] == expected
