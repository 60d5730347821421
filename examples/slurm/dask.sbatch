#!/bin/bash
# One experiment on Dask workers across several nodes, which need no ssh:
#
#     sbatch dask.sbatch spec.toml results
#
# Submit from a shell in which `deap-mlgen` runs. Submit it again to resume. Dask is for trusted networks only.
#SBATCH --job-name=deap-mlgen
#SBATCH --ntasks=32
#SBATCH --mem-per-cpu=2G
#SBATCH --time=04:00:00
set -euo pipefail

# Dask's monitoring of itself takes CPU time from the tasks.
export DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED=False DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL=1s

file=dask-$SLURM_JOB_ID.json
python -m dask scheduler --scheduler-file "$file" --port 0 --no-dashboard &
scheduler=$!
until [ -s "$file" ]; do sleep 1; kill -0 $scheduler; done
srun python -m dask worker --scheduler-file "$file" --nthreads 1 --no-dashboard &
workers=$!
trap 'kill $workers && wait $workers || true; kill $scheduler' EXIT
deap-mlgen experiment "$1" --output "$2" --dask "$file"
