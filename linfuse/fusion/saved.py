"""Pickles made before version 3.0 look for this class here."""

from linfuse.results.saved import Blend as Blend
