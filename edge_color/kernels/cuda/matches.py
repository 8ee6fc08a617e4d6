"""The pass's result where it lies on a GPU."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import cuda

from edge_color.kernels.cuda import programs
from edge_color.kernels.cuda.memory import Lease, Queue, download
from edge_color.kernels.cuda.programs import launch
from edge_color.kernels.matches import HostMatches
from edge_color.kernels.regions import RUN

_MASK_OF_CODE = np.where(np.arange(256), 255, 0).astype(np.uint8)


@dataclass(eq=False)
class DeviceMatches:
    codes: Lease
    several: bool
    queue: Queue

    @property
    def nbytes(self) -> int:
        return self.codes.array.size

    def mask(self) -> Any:
        if self.several:
            return self.look_up(_MASK_OF_CODE)
        return self.codes.on_device(self.codes.array.shape, self.queue.stream)

    def look_up(self, table: Any) -> Any:
        codes, stream = self.codes.array, self.queue.stream
        found, on_device = self.queue.take(codes.shape, table.dtype), cuda.to_device(table, stream)
        launch(programs.look_up, *codes.shape[::-1], stream, on_device, codes, found.array)
        return found.on_device(codes.shape, stream)

    def runs(self) -> Any:
        """Each row's runs are counted and then written, so only counts and runs are downloaded."""
        counts = self._scan(np.zeros(self.codes.array.shape[0], np.int32), 1)[0]
        ends = download(counts.array, self.queue.stream).cumsum(dtype=np.int32)
        if not (total := int(ends[-1])):
            return np.empty(0, RUN)
        # Sizes are powers of two so that the pool can reuse the buffers.
        runs = self._scan(np.r_[np.int32(0), ends[:-1]], 1 << total.bit_length())[1]
        return download(runs.array[:total], self.queue.stream).view(RUN)[:, 0]

    def _scan(self, firsts: Any, capacity: int) -> tuple[Lease, Lease]:
        queue = self.queue
        counts, places = (queue.take(firsts.shape, np.int32) for _ in range(2))
        runs = queue.take((capacity, RUN.itemsize // 4), np.int32)
        places.array.copy_to_device(firsts, stream=queue.stream)
        arguments = self.codes.array, self.several, counts.array, places.array, runs.array
        launch(programs.find_runs, len(firsts), 1, queue.stream, *arguments)
        return counts, runs

    def on_host(self) -> HostMatches:
        return HostMatches.of_codes(self.queue.to_host(self.codes), self.several)
