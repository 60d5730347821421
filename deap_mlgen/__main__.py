"""`python -m deap_mlgen` is the `deap-mlgen` command."""

from .cli import main

if __name__ == "__main__":
    raise SystemExit(main())
