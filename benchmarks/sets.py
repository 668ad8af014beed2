"""The data sets that test the NC classifier's defaults. None helped to choose them."""

from linfuse.protocols.census import LARGER_SETS
from linfuse.suite.ensembles import HELD_OUT_SETS

SETS = [name for name in HELD_OUT_SETS if name not in LARGER_SETS]
