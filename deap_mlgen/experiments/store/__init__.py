"""The output folder: the journals of results, results.csv, and reading them back."""
