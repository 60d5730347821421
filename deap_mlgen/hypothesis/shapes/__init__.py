"""The forms that a label can have, a file for each."""
