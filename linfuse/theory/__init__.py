"""The formulas of the two papers, as functions of NumPy arrays."""
