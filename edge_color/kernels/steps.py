"""The CPU pass's inner loop, 32 pixels a step, emitted as vector instructions.

A step loads its pixels as three vectors of samples. If all of them lie outside the chosen classes'
bounds it has found nothing; otherwise each pixel is an index into the table.
"""

import ast
import itertools
import operator
from collections.abc import Iterable
from functools import partial, reduce
from typing import Any, NamedTuple

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from edge_color.formats import RGB565, YUV, Packing
from edge_color.kernels.bounds import RGB_MEASURES, SLICE_BITS, SLICES, YUV_MEASURES, Measures
from edge_color.kernels.pixels import decode_rgb565, decode_yuv, painted
from edge_color.kernels.vectors import Integer, Vector, prefetch

STEP = 32
# The processor's own prefetching stops at each page's end. Asking a page ahead made the pass over
# a 1080p frame a third faster on x86. It slowed planar YUV, most of whose luma is never read.
PREFETCH_BYTES, CACHE_LINE = 4096, 64
SHUFFLES = tuple(itertools.permutations(range(3)))


class Constants(NamedTuple):
    """What holds for a whole frame. Each field is a tuple of whole numbers."""

    table: Any
    """The addresses of its bits, its codes (0 where there is one class) and its bounds."""
    shifts: Any
    """How far each of the three samples is shifted left in an index into the table."""
    shuffle: Any
    """The index in SHUFFLES of the one that gives the picture's order."""
    paint: Any
    yuv: Any


def _splat(builder: Any, scalars: Any, bits: int, count: int = STEP) -> list[Vector]:
    return [Vector.splat(builder, builder.trunc(each, Integer(bits)), count) for each in scalars]


def _load_samples(builder: Any, packing: Packing, rows: Any, step: Any) -> list[Vector]:
    """Subsampled chroma gives shorter vectors. LLVM makes these shuffles into Arm's `ld3`."""
    counts = STEP, STEP >> packing.x_shift, STEP >> packing.x_shift
    loaded, samples = {}, []
    for plane, offset, stride, count in zip(*packing[1:4], counts, strict=True):
        if plane not in loaded:
            address = builder.add(rows[plane], builder.mul(step, Integer(64)(count * stride)))
            loaded[plane] = Vector.load(builder, address, max(count * stride, 1))
            for line in range(0, count * stride if packing.plane_count == 1 else 0, CACHE_LINE):
                prefetch(builder, address, PREFETCH_BYTES + line)
        samples.append(loaded[plane].pick(offset + stride * at for at in range(count)))
    return samples


def _upsample(samples: Vector) -> Vector:
    return samples.pick(at * samples.count // STEP for at in range(STEP))


def _decode_yuv(samples: list[Vector], weights: Any) -> list[Vector]:
    """Even and odd pixels are decoded apart, so that they can share their chroma's products."""
    y, u, v = samples
    (black,) = _splat(y.builder, weights[:1], 8)
    wide = _splat(y.builder, weights, 32, u.count)
    lit, centred = y.call("usub.sat", black), [each.resize(32) - 128 for each in (u, v)]
    if u.count == STEP:
        return [each.to_bytes() for each in decode_yuv(lit.resize(32), *centred, wide)]
    pairs = lit.resize(16).view(32)
    even, odd = (decode_yuv(luma, *centred, wide) for luma in (pairs & 255, pairs >> 16))
    return [(a & 0xFFFF | b << 16).view(16).to_bytes() for a, b in zip(even, odd, strict=True)]


def _measure(samples: list[Vector], measures: Measures) -> list[Vector]:
    """What is not used is not compiled."""
    values = [each ^ 0x80 for each in samples]
    for i, j, sign in measures.sums:
        values.append(values[i].call("sadd.sat" if sign > 0 else "ssub.sat", values[j]))
    return values


def _load_bounds(builder: Any, address: Any, measures: Measures, first: Any, last: Any) -> Any:
    """For these slices, the least and the span of each measure."""
    word = Integer(32)
    row = builder.mul(builder.add(builder.mul(first, word(SLICES)), last), word(2 * measures.total))
    start = builder.gep(builder.inttoptr(address, word.as_pointer()), [row])
    words = [builder.load(builder.gep(start, [word(at)])) for at in range(2 * measures.total)]
    return list(zip(words[::2], words[1::2], strict=True))


def _within(values: list[Vector], bounds: Any, tested: Iterable[int]) -> Any:
    """A bit for each pixel whose tested measures are all within their bounds."""
    excesses = []
    for value, pair in ((values[number], bounds[number]) for number in tested):
        low, span = (Vector.splat(value.builder, each, value.count // 4).view(8) for each in pair)
        excesses.append((value - low).call("usub.sat", span))
    return reduce(operator.or_, excesses).compare("==", 0).bitmask()


def _gather(offsets: Vector, table: Any) -> Vector:
    """The table's bytes at these offsets, loaded one by one. NEON has no gather instruction.

    Offsets come through memory, two to a load, and bytes are collected in 64-bit registers. On
    x86 that measured a fifth faster than either a gather or moving lanes one at a time.
    """
    builder, word = offsets.builder, Integer(64)
    pairs = offsets.view(64).spill()
    entries = builder.inttoptr(table, Integer(8).as_pointer())
    found = offsets.like(0).resize(8).view(64).value
    for group in range(STEP // 8):
        eight = word(0)
        for lane in range(8):
            pair = builder.load(builder.gep(pairs, [word(4 * group + lane // 2)]))
            offset = builder.and_(builder.lshr(pair, word(lane % 2 * 32)), word(0xFFFFFFFF))
            entry = builder.zext(builder.load(builder.gep(entries, [offset])), word)
            eight = builder.or_(eight, builder.shl(entry, word(8 * lane)))
        found = builder.insert_element(found, eight, word(group))
    return offsets.wrap(found).view(8)


def _look_up(samples: list[Vector], constants: Constants, searched: Any, codes: Any) -> Any:
    """A bit for each pixel that is in a chosen class. With several, their codes are stored too."""
    builder = samples[0].builder
    shifts = _splat(builder, constants.shifts, 32)
    a, b, c = (each.resize(32) << shift for each, shift in zip(samples, shifts, strict=True))
    index, hits = a | b | c, cgutils.alloca_once(builder, Integer(STEP))
    with builder.if_else(cgutils.is_not_null(builder, constants.table[1])) as (several, one):
        with several:
            found = _gather(index, constants.table[1]) & Vector.of_bits(builder, searched)
            found.store(codes)
            builder.store(found.compare("!=", 0).bitmask(), hits)
        with one:
            found = _gather(index >> 3, constants.table[0]).resize(32) >> (index & 7)
            builder.store(builder.and_((found & 1).compare("!=", 0).bitmask(), searched), hits)
    return builder.load(hits)


class _Classifier:
    """Emits each step's tests, from the cheapest to the look-up. It is made ahead of the loop."""

    def __init__(self, builder: Any, constants: Constants, measures: Measures) -> None:
        self._builder, self._constants, self._measures = builder, constants, measures
        self._widest = self._bounds(Integer(32)(0), Integer(32)(SLICES - 1))
        self._hits = cgutils.alloca_once_value(builder, Integer(STEP)(0))

    def _bounds(self, first: Any, last: Any) -> Any:
        return _load_bounds(self._builder, self._constants.table[2], self._measures, first, last)

    def _candidates(self, samples: list[Vector]) -> Any:
        """Most steps end at the first test, which for YUV reads the chroma alone."""
        builder, measures = self._builder, self._measures
        found = cgutils.alloca_once_value(builder, Integer(STEP)(0))
        quick = _within(_measure(samples, measures), self._widest, measures.quick)
        with builder.if_then(cgutils.is_not_null(builder, quick), likely=False):
            first, last = (
                builder.lshr(builder.zext(level, Integer(32)), Integer(32)(SLICE_BITS))
                for level in map(samples[measures.brightness].reduce, ("umin", "umax"))
            )
            values = _measure([_upsample(each) for each in samples], measures)
            builder.store(_within(values, self._bounds(first, last), range(measures.total)), found)
        return builder.load(found)

    def step(self, samples: list[Vector], searched: Any, codes: Any) -> Any:
        """A step after one with a hit is likely to have one, so it goes straight to the table."""
        builder, hits = self._builder, self._hits
        follows_hit = cgutils.is_not_null(builder, builder.load(hits))
        wanted = cgutils.alloca_once_value(builder, searched)
        with builder.if_then(builder.not_(follows_hit)):
            builder.store(builder.and_(searched, self._candidates(samples)), wanted)
        builder.store(Integer(STEP)(0), hits)
        with builder.if_then(cgutils.is_not_null(builder, builder.load(wanted))):
            full = [_upsample(each) for each in samples]
            builder.store(_look_up(full, self._constants, searched, codes), hits)
        return builder.load(hits)


def _store_picture(channels: list[Vector], constants: Constants, hits: Any, target: Any) -> None:
    """All six shuffles are compiled, so that a change of order never waits for the compiler."""
    builder = channels[0].builder
    hit, paint = Vector.of_bits(builder, hits), _splat(builder, constants.paint, 8)
    channels = [painted(each, hit, *paint) for each in channels]
    done = builder.append_basic_block()
    switch = builder.switch(constants.shuffle[0], done)
    for number, (a, b, c) in enumerate(SHUFFLES):
        switch.add_case(number, case := builder.append_basic_block())
        builder.position_at_end(case)
        Vector.interleave(channels[a], channels[b], channels[c]).store(target)
        builder.branch(done)
    builder.position_at_end(done)


def _emit_row(builder: Any, packing: Packing, picture: bool, arguments: Any) -> None:
    unpack = partial(cgutils.unpack_tuple, builder)
    steps, rows, starts = arguments[0], unpack(arguments[1]), unpack(arguments[2])
    constants = Constants(*map(unpack, unpack(arguments[3])))
    word, is_yuv = Integer(STEP).as_pointer(), packing.encoding == YUV and not picture
    classifier = _Classifier(builder, constants, YUV_MEASURES if is_yuv else RGB_MEASURES)
    with cgutils.for_range(builder, steps) as loop:
        image, bits, codes, search = (
            builder.add(start, builder.mul(loop.index, Integer(64)(size)))
            for start, size in zip(starts, (3 * STEP, STEP // 8, STEP, STEP // 8), strict=True)
        )
        samples = _load_samples(builder, packing, rows, loop.index)
        if packing.encoding == RGB565:
            samples = list(decode_rgb565(*samples[:2]))
        elif packing.encoding == YUV and picture:
            samples = _decode_yuv(samples, constants.yuv)
        hits = classifier.step(samples, builder.load(builder.inttoptr(search, word)), codes)
        builder.store(hits, builder.inttoptr(bits, word))
        if picture:
            _store_picture(samples, constants, hits, image)


@intrinsic(prefer_literal=True)
def run_steps(
    typing: Any, variant: Any, steps: Any, rows: Any, targets: Any, constants: Any
) -> Any:
    """Do whole steps along a row, given the addresses of its planes and of where results go.

    `variant` is `repr((*packing, picture))`, since numba passes only strings and numbers to the
    compiler. YUV is decoded only for a picture; without one, the table must be indexed by YUV.
    """
    *fields, picture = ast.literal_eval(variant.literal_value)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _emit_row(builder, Packing(*fields), picture, arguments[1:])

    return types.void(variant, types.int64, rows, targets, constants), emit
