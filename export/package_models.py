"""A trained head becomes both shipped models, and the weights that fine-tuning starts from.

python export/package_models.py CHECKPOINT ASSETS VALIDATION_FOLDER...
"""

import sys
from dataclasses import replace
from pathlib import Path

from edge_color.pictures import find_pictures
from edge_color.training.checkpoint import Checkpoint
from edge_color.training.photos import load_photos
from edge_color.training.run import SHIPPED_HEAD, finish
from edge_color.training.to_onnx import write_onnx

source, assets, *folders = map(Path, sys.argv[1:])
scorer = replace(Checkpoint.load(source), optimiser={})
write_onnx(scorer, assets / "scorer.onnx")
paths = [path for folder in folders for path in find_pictures(folder)]
photos = load_photos(paths, scorer.settings.size * 9 // 8)
settings = scorer.settings.model_copy(update={"kind": "detector"})
detector, shares = finish(replace(scorer, settings=settings), list(photos.values()))
write_onnx(detector, assets / "detector.onnx")
replace(detector, backbone=b"").save(assets / SHIPPED_HEAD)
print(scorer.confidence.six_orders, detector.confidence.two_orders, shares, sep="\n")
