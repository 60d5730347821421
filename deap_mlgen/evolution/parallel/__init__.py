"""The work that goes through a user's `map`."""
