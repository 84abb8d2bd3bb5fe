"""`python -m amble` is the `amble` command."""

from amble.cli import main

main()
