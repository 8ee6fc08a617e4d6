#!/bin/sh
# How the shipped models are made: sh export/shipped_models.sh DATA edge_color/assets [OPTION...]
set -eu
data=$(realpath "$1") assets=$2
shift 2
mkdir -p runs/data
ln -sfn "$data/photos/train" runs/data/photos
ln -sfn "$data/cameras/train" runs/data/cameras
for size in ${SIMULATED:-160x90 320x180 640x360 640x480 960x540}; do
    edge-color stream --demo --size $size --order bgr --frames 64 --no-window --overwrite \
        --output runs/data/simulated/$size/
done
held="photos/coco photos/bsds500 cameras/bus-door cameras/cans-cartons cameras/donkey-office
cameras/hand-dull-1 cameras/microcontrollers cameras/pens cameras/rubik-desk cameras/warehouse-conveyor"
edge-color train scorer --from-scratch --data runs/data $(printf -- '--hold-out %s ' $held) "$@"
python "$(dirname "$0")/package_models.py" runs/scorer/checkpoint.safetensors "$assets" \
    $(printf 'runs/data/%s ' $held)
