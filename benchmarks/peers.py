"""What people use today to find a colour. Each takes BGR teaching pixels and gives a classifier."""

import itertools

import cv2
import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC


def iou(found, truth, weights=1):
    union = ((found | truth) * weights).sum()
    return ((found & truth) * weights).sum() / union if union else 1.0


def hsv_of(pixels):
    return cv2.cvtColor(pixels.reshape(-1, 1, 3), cv2.COLOR_BGR2HSV).reshape(-1, 3)


def best_range(values, target, weights, inside, size, wraps):
    """The range of one channel with the best IoU, given the other two. It is exact."""
    sums = []
    for members in (target, ~target):
        counts = np.bincount(values[inside & members], weights[inside & members], size)
        sums.append(np.r_[0, np.tile(counts, 2 if wraps else 1).cumsum()])
    low, high = np.triu_indices(len(sums[0]), 1)
    low, high = (ends[(low < size) & (high - low <= size)] for ends in (low, high))
    hits, strays = (total[high] - total[low] for total in sums)
    scores = hits / (weights[target].sum() + strays)
    tied = np.flatnonzero(scores >= scores.max() - 1e-12)
    middle = tied[np.argsort((high - low)[tied], kind="stable")[len(tied) // 2]]
    return (np.arange(size) - low[middle]) % size < (high - low)[middle], scores.max()


def hsv_box(pixels, target, weights):
    """The best `inRange` box, with hue wrapping round, by coordinate search from many starts."""
    hsv, sizes, best = hsv_of(pixels).astype(int), (180, 256, 256), (-1, None)
    for axes, trim in itertools.product(itertools.permutations(range(3)), (0, 5, 25)):
        allowed = [np.ones(size, bool) for size in sizes]
        for axis in (1, 2) if trim else ():
            low, high = np.percentile(hsv[target, axis], (trim, 100 - trim))
            allowed[axis] = (np.arange(256) >= low) & (np.arange(256) <= high)
        for axis in axes * 4:
            inside = np.all([allowed[k][hsv[:, k]] for k in range(3) if k != axis], axis=0)
            found = best_range(hsv[:, axis], target, weights, inside, sizes[axis], axis == 0)
            allowed[axis], score = found
        best = max(best, (score, allowed), key=lambda entry: entry[0])
    return lambda new: np.all([a[c] for a, c in zip(best[1], hsv_of(new).T, strict=True)], axis=0)


def cross_validated(candidates, pixels, target, weights):
    """Fit the candidate with the best three-fold IoU on the teaching pixels."""

    def held_out_iou(fit):
        found = np.zeros_like(target)
        for train, held in StratifiedKFold(3, shuffle=True, random_state=0).split(pixels, target):
            found[held] = fit(pixels[train], target[train], weights[train])(pixels[held])
        return iou(found, target, weights)

    return max(candidates, key=held_out_iou)(pixels, target, weights)


def svm_candidates():
    def candidate(c, gamma):
        def fit(x, y, w):
            model = SVC(C=c, gamma=gamma).fit(x / 255, y, sample_weight=w / w.mean())
            return lambda new: model.predict(new / 255)

        return fit

    grid = itertools.product((1, 10, 100, 1000), (1, 3, 10, 30, 100))
    return [candidate(*each) for each in grid]


def rbf_svm(pixels, target, weights):
    return cross_validated(svm_candidates(), pixels, target, weights)


def back_projection(pixels, target, weights):
    """The ratio of two hue and saturation histograms, thresholded."""

    def candidate(bins, threshold):
        def cells(x):
            hsv = hsv_of(x).astype(int)
            return hsv[:, 0] * bins // 180 * bins + hsv[:, 1] * bins // 256

        def fit(x, y, w):
            own, every = (np.bincount(cells(x), part, bins * bins) for part in (w * y, w))
            return lambda new: (own > threshold * every)[cells(new)]

        return fit

    grid = itertools.product((8, 16, 32, 64), (0.2, 0.3, 0.4, 0.5, 0.6))
    return cross_validated([candidate(*each) for each in grid], pixels, target, weights)


def gray_world(picture):
    """Each channel scaled to one mean level, which undoes exposure as well as a cast."""
    return (picture * 100.0 / picture.mean(axis=(0, 1)).clip(1)).clip(0, 255).astype(np.uint8)
