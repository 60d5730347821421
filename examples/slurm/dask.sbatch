#!/bin/bash
# One experiment on Dask workers across several nodes, which need no ssh:
#
#     sbatch dask.sbatch spec.toml results
#
# Submit from a shell in which `deap-mlgen` runs. Submit it again to resume.
# Between nodes, Dask is for trusted networks only.
#SBATCH --job-name=deap-mlgen
#SBATCH --ntasks=32
#SBATCH --mem-per-cpu=2G
#SBATCH --time=04:00:00
set -euo pipefail

# Dask's monitoring of itself takes CPU time from the tasks.
export DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED=False DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL=1s

file=dask-$SLURM_JOB_ID.json
rm -f "$file" # a requeued job has its old id, and the old scheduler is gone
options=(--scheduler-file "$file" --no-dashboard --dashboard-address 127.0.0.1:0)
if [ "${SLURM_JOB_NUM_NODES:-}" = 1 ]; then options+=(--host 127.0.0.1); fi

require() { kill -0 "$1" 2>/dev/null || { echo "dask.sbatch: $2 has ended; see its messages above" >&2; exit 1; }; }
# The scheduler goes last, so that the others need not wait for it.
stop() { for pid in ${run:-} ${workers:-} ${scheduler:-}; do kill "$pid" 2>/dev/null && wait "$pid" || true; done; }
trap 'stop; rm -f "$file"' EXIT

python -m dask scheduler "${options[@]}" --port 0 &
scheduler=$!
until [ -s "$file" ]; do sleep 0.2; require $scheduler "the scheduler"; done
srun python -m dask worker "${options[@]}" --nthreads 1 &
workers=$!
deap-mlgen experiment "$1" --output "$2" --dask "$file" &
run=$!
while kill -0 $run 2>/dev/null; do require $workers srun; sleep 1; done
wait $run
