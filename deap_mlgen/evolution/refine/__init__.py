"""The local search behind the `refine` alias."""
