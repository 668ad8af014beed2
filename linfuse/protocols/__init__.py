"""Steps that several experiments share: their members, their splits and their scoring."""
