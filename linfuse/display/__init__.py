"""The results in words, as tables and as figures. Nothing here decides anything."""
