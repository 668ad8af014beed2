"""What turns the chapters into a checked book: the ledger, the figures and the build."""
