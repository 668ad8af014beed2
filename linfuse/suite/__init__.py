"""The ensembles that the chapters share, and the benchmark that scores combiners on them."""
