#!/bin/sh
# Runs a study under Slurm. All arguments go to sweep; options of sbatch override the lines below.
#
#   sbatch --nodes=4 sweep.sbatch STUDY.ini --out DIR     one job, whose ranks share the runs
#   sbatch --array=1-8 sweep.sbatch STUDY.ini --out DIR   eight shards, for `sweep merge DIR`
#
#SBATCH --job-name=sweep
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=2
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -eu

sweep=${SWEEP:-sweep}

# With --resume, a job that was pre-empted or ran out of time goes on where it stopped.
set -- "$@" --resume --threads "${SLURM_CPUS_PER_TASK:-1}"

if [ -n "${SLURM_ARRAY_TASK_ID:-}" ]; then
    # To repeat only some tasks of an array, set SWEEP_SHARDS to the size of the whole.
    exec "$sweep" "$@" --shard "$SLURM_ARRAY_TASK_ID/${SWEEP_SHARDS:-$SLURM_ARRAY_TASK_MAX}"
elif [ "${SLURM_NTASKS:-${SLURM_JOB_NUM_NODES:-1}}" -gt 1 ]; then
    # Slurm before 23.02.5 may set only the number of nodes.
    exec mpirun --bind-to none "$sweep" "$@"
else
    exec "$sweep" "$@"
fi
