#!/bin/sh
# Run as JetPack 6 would, under qemu: aarch64, Python 3.10, NumPy 1.26, and 4 of 12 cores offline.
# Needs micromamba and qemu-aarch64-static. $1 is a host Python, and $2 a folder to install into.
set -eu
root=$(realpath -m "$2")
system=$root/aarch64-conda-linux-gnu/sysroot

if [ ! -d "$system" ]; then
    CONDA_OVERRIDE_GLIBC=2.28 micromamba create -q -y -p "$root" -c conda-forge \
        --platform linux-aarch64 python=3.10 'sysroot_linux-aarch64>=2.28' libstdcxx
fi
[ -d "$root/uv" ] || "$1" -m pip install -q --target "$root/uv" uv
install() {  # uv, unlike pip, reads the markers in pyproject.toml as another platform would
    "$root/uv/bin/uv" pip install -q --python-version 3.10 --python-platform aarch64-manylinux_2_28 \
        --only-binary :all: --target "$@"
}
install "$root/site" -r pyproject.toml 'numpy<2' hypothesis pytest
install "$root/faulty" --no-deps 'onnxruntime==1.23.*'

# qemu looks for each path in $system first, so this is what the programs see of the processor.
cpus=$system/sys/devices/system/cpu
mkdir -p "$cpus" "$system/proc"
echo 0-11 | tee "$cpus/possible" >"$cpus/present"
echo 0-7 >"$cpus/online"
for core in $(seq 0 11); do  # an offline core keeps its clock, and loses its topology
    mkdir -p "$cpus/cpu$core/cpufreq"
    echo 2201600 >"$cpus/cpu$core/cpufreq/cpuinfo_max_freq"
done
for core in $(seq 0 7); do
    mkdir -p "$cpus/cpu$core/topology"
    echo 0 >"$cpus/cpu$core/topology/physical_package_id"
    echo 0-7 >"$cpus/cpu$core/topology/core_siblings_list"
    echo "$core" >"$cpus/cpu$core/topology/core_cpus_list"
    printf 'processor\t: %s\nFeatures\t: fp asimd asimddp\nCPU implementer\t: 0x41\n' "$core"
    printf 'CPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: 0xd42\nCPU revision\t: 1\n\n'
done >"$system/proc/cpuinfo"

jetson() {
    LD_LIBRARY_PATH=$root/lib NUMBA_CACHE_DIR=$root/numba NUMBA_CPU_NAME=cortex-a78 \
        NUMBA_CPU_FEATURES=+neon qemu-aarch64-static -cpu cortex-a76 -L "$system" \
        "$root/bin/python3.10" "$@"
}
ulimit -c 0
if (PYTHONPATH=$root/faulty:$root/site jetson -c 'import onnxruntime' 2>&1 || true) | grep -q Assertion; then
    echo "ONNX Runtime 1.23 aborts here, as it does on a Jetson with cores offline."
else
    echo "The offline cores no longer abort ONNX Runtime 1.23, so this run proves nothing." && exit 1
fi
export PYTHONPATH="$root/site"
jetson -m edge_color stream --demo --size 320x180 --frames 3 --filter red --blobs - --no-window
jetson -m pytest -q tests/kernels/test_cpu.py tests/kernels/test_vector_code.py
