"""Doing a plan's missing tasks on workers."""
