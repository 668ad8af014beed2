"""Lets `python -m linfuse` stand for the command."""

from linfuse.cli import main

raise SystemExit(main())
