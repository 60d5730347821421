"""Inputs with their labels."""

from ._dataset import Dataset

__all__ = ["Dataset"]
