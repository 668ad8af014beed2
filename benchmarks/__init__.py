"""Comparisons with peers. The book's benchmarks page gives the commands."""
