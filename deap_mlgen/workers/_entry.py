"""The script that every worker starts from. SCOOP runs it on the origin, and only imports it on the others."""

import sys

from deap_mlgen.workers._worker import join, run_job

join()

if __name__ == "__main__":
    run_job(sys.argv[1])
