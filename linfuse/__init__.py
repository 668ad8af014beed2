"""Linear classifier combiners: when to weight an ensemble, and how to train a diverse one."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from linfuse.estimator.classifier import WeightedAverageClassifier
    from linfuse.nc.estimator import NegativeCorrelationClassifier
    from linfuse.nc.path import gamma_path
    from linfuse.results.comparison import compare
    from linfuse.results.explanation import explain
    from linfuse.results.saved import load
    from linfuse.results.weights import fit_weights
    from linfuse.suite.benchmarking import benchmark
    from linfuse.theory.combiner import (
        added_error,
        optimal_weights,
        weighting_gain,
        worst_case_gain,
    )

__version__ = "3.0.0"
__all__ = [
    "NegativeCorrelationClassifier",
    "WeightedAverageClassifier",
    "added_error",
    "benchmark",
    "compare",
    "explain",
    "fit_weights",
    "gamma_path",
    "load",
    "optimal_weights",
    "weighting_gain",
    "worst_case_gain",
]

# Each name's module loads when the name is first used, as the libraries take seconds.
_MODULES = {
    "NegativeCorrelationClassifier": "nc.estimator",
    "WeightedAverageClassifier": "estimator.classifier",
    "added_error": "theory.combiner",
    "benchmark": "suite.benchmarking",
    "compare": "results.comparison",
    "explain": "results.explanation",
    "fit_weights": "results.weights",
    "gamma_path": "nc.path",
    "load": "results.saved",
    "optimal_weights": "theory.combiner",
    "weighting_gain": "theory.combiner",
    "worst_case_gain": "theory.combiner",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'linfuse' has no attribute {name!r}")
    return getattr(import_module(f"linfuse.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
