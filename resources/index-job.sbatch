#!/bin/bash
#SBATCH --job-name=traceloom-index
#SBATCH --ntasks=16
#SBATCH --cpus-per-task=2
#SBATCH --mem-per-cpu=2G
#SBATCH --time=00:30:00

# Usage: sbatch index-job.sbatch TRACES INDEX
# Each task reads its share of the traces. If the job is cut short, submit it again: it does only what is missing.
set -euo pipefail

srun --cpus-per-task="$SLURM_CPUS_PER_TASK" traceloom index "$1" -o "$2"
traceloom report findings "$2"
