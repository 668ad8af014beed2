"""`WeightedAverageClassifier`, with the folds and the fitting of its members."""
