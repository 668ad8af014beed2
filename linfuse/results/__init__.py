"""The public functions and their results: they call `reading`, and then `fusion`."""
