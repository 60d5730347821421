"""Comparisons of an experiment's searches or learners, and their reports."""
