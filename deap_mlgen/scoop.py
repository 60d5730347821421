"""`python -m deap_mlgen.scoop -n 2 script.py`: SCOOP's launcher for one machine, with no port open to the network."""

import sys

from .workers import launch_script

if __name__ == "__main__":
    sys.exit(launch_script())
