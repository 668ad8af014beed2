"""The model of the two papers, as pure functions of arrays."""
