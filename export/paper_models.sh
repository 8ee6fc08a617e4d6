#!/bin/sh
# The paper's experiment on SIFT Flow, with its full schedule, beside its softmax baseline and a network
# that has the paper's loss and the baseline's input:
#   sh export/paper_models.sh PHOTOS [OPTION...]
# Without --size the networks see 128 pixels a side, which wants a GPU.
set -eu
photos=$(realpath "$1")
shift
# All of SIFT Flow is trained on; other photos serve to fit the confidence.
mkdir -p runs/paper-data
ln -sfn "$photos/siftflow" "$photos/bsds500" runs/paper-data/
for arch in paper softmax joint; do
    edge-color train scorer --arch $arch --data runs/paper-data --hold-out bsds500 --output runs/$arch "$@"
done
