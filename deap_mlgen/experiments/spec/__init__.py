"""From a TOML file or a dict to a plan: the rows of results.csv, and the tasks that fill them."""
