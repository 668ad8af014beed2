"""Negative Correlation learning for averaged ensembles of small networks."""
