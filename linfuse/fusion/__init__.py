"""Weights for classifiers that you already have, and whether they pay."""
