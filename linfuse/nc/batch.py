"""Up to sixteen copies of an ensemble, laid out for the kernel and trained in one pass."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from linfuse._checks import Floats, Indices
from linfuse.nc import kernel
from linfuse.nc.kernel import GROUP, WIDTH, Singles
from linfuse.nc.network import Networks

# Python sees Ctrl-C only between calls, so a call updates at most this many weights.
_UPDATES_PER_CALL = 10**9
# Compiling for one shape takes about as long as this many updates, so short runs skip it.
_UPDATES_BEFORE_COMPILING = 2 * 10**10
_updates_by_shape = Counter[tuple[int, int, int]]()
# Logistic units keep gradients bounded, so diverging weights seldom reach infinity.
_RUNAWAY_WEIGHT = 1e4


class Setting(NamedTuple):
    """What may differ between the ensembles of a batch."""

    gamma: float
    learning_rate: float
    loss: str


class Batch:
    """A copy of `start` for each setting. Cross-entropy cannot be mixed with other losses."""

    def __init__(self, start: Networks, settings: Sequence[Setting]) -> None:
        self.settings = settings
        self.n_members, n_hidden = start.first.shape[:2]
        n_classes = start.second.shape[1]
        n_blocks = math.ceil(self.n_members * len(settings) / WIDTH)
        n_units = math.ceil(n_blocks * n_hidden / GROUP) * GROUP
        first = _aligned_zeros(n_units, start.first.shape[2], WIDTH)
        second = _aligned_zeros(n_blocks, *start.second.shape[1:], WIDTH)
        self.layers = (
            first[: n_blocks * n_hidden].reshape(n_blocks, n_hidden, -1, WIDTH),
            second,
        )
        self.block, self.lane = np.divmod(np.arange(self.n_members * len(settings)), WIDTH)
        for layer, weights in zip(self.layers, start):
            layer[self.block, :, :, self.lane] = weights.repeat(len(settings), axis=0)
        columns = [
            (s.gamma, s.learning_rate, (s.loss == "pairwise") / n_classes) for s in settings
        ]
        self.lane_settings = _aligned_zeros(3, n_blocks * WIDTH)
        self.lane_settings[:, : len(self.lane)] = np.tile(np.transpose(columns), self.n_members)
        # The spare block takes the overhang when members are averaged.
        out, mean = _aligned_zeros(2, n_classes, (n_blocks + 1) * WIDTH)
        scratch = *_aligned_zeros(2, n_units, WIDTH), out, mean
        self.shape = start.first.shape[2], n_hidden, n_classes
        softmax = settings[0].loss == "cross_entropy"
        self.state = (first, second, *scratch, self.n_members, len(settings), softmax)

    def train(self, X: Singles, y: Indices, row_weight: Singles, order: Indices) -> None:
        """Update every ensemble once for each row in `order`."""
        n_weights = sum(layer.size for layer in self.layers)
        _updates_by_shape[self.shape] += n_weights * len(order)
        worthwhile = _updates_by_shape[self.shape] > _UPDATES_BEFORE_COMPILING
        train = kernel.train_for(*self.shape) if worthwhile else kernel.train
        rows = max(1, _UPDATES_PER_CALL // n_weights)
        for at in range(0, len(order), rows):
            train(*self.state, self.lane_settings, X, y, row_weight, order[at : at + rows])

    def errors(self, X: Singles, y: Indices) -> Floats:
        """Return each ensemble's error rate."""
        mistakes = np.zeros(len(self.settings), dtype=np.intp)
        kernel.count_mistakes(*self.state, X, y, mistakes)
        return mistakes / len(y)

    def networks(self) -> list[Networks]:
        """Return each setting's ensemble."""
        count = len(self.settings)
        layers = [layer[self.block, :, :, self.lane] for layer in self.layers]
        return [Networks(*(w[s::count].astype(float) for w in layers)) for s in range(count)]

    def refuse_divergence(self) -> None:
        """Raise ValueError if the weights of any ensemble have diverged."""
        peaks = np.max([abs(layer).max(axis=(1, 2)) for layer in self.layers], axis=0)
        by_setting = peaks[self.block, self.lane].reshape(self.n_members, -1).max(axis=0)
        for setting, peak in zip(self.settings, by_setting):
            if not peak < _RUNAWAY_WEIGHT:
                raise ValueError(
                    f"Training diverged at gamma={setting.gamma:g} and learning_rate="
                    f"{setting.learning_rate:g}. Lower learning_rate, and leave standardize on."
                )


def kernel_rows(X: Floats) -> Singles:
    """Return X as the kernel takes it: float32, with a column of ones for the biases."""
    rows = np.ones((len(X), X.shape[1] + 1), dtype=np.float32)
    rows[:, :-1] = X
    return rows


def _aligned_zeros(*shape: int) -> Singles:
    """Return zeros that start on a cache line, so that no vector spans two lines."""
    size = math.prod(shape)
    memory = np.zeros(size + WIDTH, dtype=np.float32)
    skip = -memory.ctypes.data // memory.itemsize % WIDTH
    return memory[skip : skip + size].reshape(shape)
