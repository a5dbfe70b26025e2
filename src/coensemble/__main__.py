"""`python -m coensemble` is the command."""

from coensemble.cli import main

main()
