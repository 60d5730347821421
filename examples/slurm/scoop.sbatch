#!/bin/bash
# One experiment on SCOOP workers across several nodes, which must allow ssh to each other:
#
#     sbatch scoop.sbatch spec.toml results
#
# Submit from a shell in which `deap-mlgen` runs. Submit it again to resume.
# Between nodes, SCOOP is for trusted networks only.
#SBATCH --job-name=deap-mlgen
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=16
#SBATCH --mem-per-cpu=2G
#SBATCH --time=04:00:00
set -euo pipefail

# Each node's name and its number of tasks. A name that stood alone would mean a worker for every core.
exec deap-mlgen experiment "$1" --output "$2" --hostfile <(srun hostname | sort | uniq -c | awk '{print $2, $1}')
