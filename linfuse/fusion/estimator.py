"""Pickles made before version 3.0 look for this class here."""

from linfuse.estimator.classifier import WeightedAverageClassifier as WeightedAverageClassifier
