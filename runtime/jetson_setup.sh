#!/bin/sh
# Install on JetPack 6 or 7, keeping its OpenCV, TensorRT and NumPy. Run it in the checkout.
set -eu
venv=${1:-/opt/edge-color}
sudo apt-get update
sudo apt-get install -y nvidia-jetpack python3-dev python3-venv
sudo install -d -o "$USER" "$venv"
python3 -m venv --system-site-packages "$venv"
export PATH="$venv/bin:/usr/local/cuda/bin:$PATH"  # PyCUDA builds with nvcc
pip install --upgrade pip
pip install '.[export]' pycuda
python -I -c 'from edge_color.runtime.warmup import warm_up; warm_up()'  # -I: the installed copy
edge-color export --fp16 --output "$venv/models" --overwrite
edge-color doctor
