import numpy as np
import pytest
from scipy.special import softmax


@pytest.fixture
def members():
    """Make members that see the true logits through noise of the given sizes."""

    def make(noises, n_rows, n_classes=3, seed=0):
        rng = np.random.default_rng(seed)
        logits = 2 * rng.normal(size=(n_rows, n_classes))
        y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
        return np.array(
            [softmax(logits + rng.normal(0, s, logits.shape), axis=1) for s in noises]
        ), y

    return make
