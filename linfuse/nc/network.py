"""An ensemble of one-hidden-layer networks: its weights and its outputs."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from linfuse._checks import Floats
from linfuse.theory.simplex import project


class Networks(NamedTuple):
    """Two layers of shape (members, units, inputs + 1), with the bias last."""

    first: Floats
    second: Floats

    @classmethod
    def random(
        cls,
        n_members: int,
        n_features: int,
        n_hidden: int,
        n_classes: int,
        rng: np.random.Generator,
    ) -> "Networks":
        """Draw weights uniformly within 1/sqrt(fan-in), with every output near 1/C."""
        first = rng.uniform(-1, 1, (n_members, n_hidden, n_features + 1)) / n_features**0.5
        second = rng.uniform(-1, 1, (n_members, n_classes, n_hidden + 1)) / n_hidden**0.5
        second[..., -1] = -np.log(n_classes - 1)
        return cls(first, second)

    def logits(self, X: Floats) -> Floats:
        """Return the outputs before their activation, as (members, rows, classes)."""
        return np.stack(
            [
                expit(X @ first[:, :-1].T + first[:, -1]) @ second[:, :-1].T + second[:, -1]
                for first, second in zip(*self)
            ]
        )

    def probabilities(self, X: Floats, averages_logits: bool) -> Floats:
        """Return the ensemble's class probabilities, as (rows, classes)."""
        logits = self.logits(X)
        if averages_logits:
            return softmax(logits.mean(axis=0), axis=1)
        return project(expit(logits).mean(axis=0))
