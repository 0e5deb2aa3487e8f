#!/usr/bin/env bash
# Runs `traceloom index` on a real Slurm of one node, in each way that a user may start it there.
# Usage, as root: check.sh PROGRAM
set -euo pipefail

if ((EUID != 0)); then
    echo "This takes root, as Slurm's node daemon does." >&2
    exit 1
fi
# srun listens on every interface, so it gets a network with only loopback. When process 1 ends, so do all others.
if [[ ${2:-} != --unshared ]]; then
    exec unshare --net --pid --fork --kill-child --mount-proc "$BASH" "$0" "$1" --unshared
fi

program=$(realpath "$1")
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
traces=$root/resources/simulated-sample
scratch=$(mktemp -d)
trap 'cd / && rm -rf "$scratch"' EXIT
failures=0

start_slurm() {
    local node
    node=$(hostname -s)
    ip link set lo up
    # Slurm resolves names with AI_ADDRCONFIG, for which 127.0.0.1 alone is no network.
    ip address add 127.0.0.2/8 dev lo
    mkdir state spool
    cat >slurm.conf <<END
ClusterName=traceloom
SlurmctldHost=$node(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$scratch/munge.socket
StateSaveLocation=$scratch/state
SlurmdSpoolDir=$scratch/spool
SlurmctldPidFile=$scratch/slurmctld.pid
SlurmdPidFile=$scratch/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
LaunchParameters=use_interactive_step
NodeName=$node NodeAddr=127.0.0.1 CPUs=32 RealMemory=65536
PartitionName=all Nodes=ALL Default=YES
END
    export SLURM_CONF=$scratch/slurm.conf
    mungekey --create --keyfile munge.key
    munged --force --key-file munge.key --socket "$scratch/munge.socket" --pid-file "$scratch/munged.pid" \
        --log-file "$scratch/munged.log" --seed-file "$scratch/munged.seed" 2>munged.out
    slurmctld -L "$scratch/slurmctld.log"
    slurmd -L "$scratch/slurmd.log"
    for _ in {1..60}; do
        if [[ $(sinfo --noheader --format=%T 2>/dev/null) == idle ]]; then
            return
        fi
        sleep 0.5
    done
    echo "Slurm did not start." >&2
    tail slurmctld.log slurmd.log >&2
    exit 1
}

# Runs the first line in a terminal, and types the others into the shell that it opens.
type_in() {
    { printf '%s\n' "${@:2}" exit; sleep 1; } | SHELL=$BASH HISTFILE='' timeout 120 script -qec "$1" /dev/null
}

# check TASKS LINE...: the lines must run ./index, as so many tasks, and leave the index that one process writes.
check() {
    local tasks=$1 verdict=ok expected='^Read 8 files' title
    shift
    rm -rf job.index printed
    touch printed
    type_in "$@" >terminal 2>&1 || verdict=FAILED
    if ((tasks > 1)); then
        expected="^Task [0-9]+ of $tasks read $((8 / tasks)) files"
    fi
    if (($(grep -Ec "$expected" printed) != tasks)) || ! diff -r whole.index job.index >/dev/null 2>&1; then
        verdict=FAILED
    fi
    printf -v title '%s > ' "$@"
    printf '%-7s %s\n' "$verdict" "${title% > }"
    sort printed | sed -e "s|$scratch/||" -e 's/^/          /'
    if [[ $verdict != ok ]]; then
        failures=$((failures + 1))
        grep -a error terminal || true
    fi
}

cd "$scratch"
export HOME=$scratch
mkdir bin
ln -s "$program" bin/traceloom
ln -s "$traces" traces
PATH=$scratch/bin:$PATH
traceloom index traces -o whole.index >/dev/null
# In ./index the program is a child of the task, as under a site's wrapper. In ./direct it is the task.
printf '#!/bin/sh\n%s\n' 'traceloom index traces -o job.index >>printed; exit $?' >index
printf '#!/bin/sh\n%s\n' 'exec traceloom index traces -o job.index >>printed' >direct
chmod +x index direct
cp "$root/resources/index-job.sbatch" .
start_slurm
sinfo --version

check 4 'srun -n4 ./direct'
check 4 'srun -n4 ./index'
check 4 'srun -n4 --mpi=pmi2 ./direct'
check 4 'srun -n4 --pty ./direct'
check 1 'sbatch --wait -n4 --wrap ./index'
check 1 'sbatch --wait -n4 --wrap "SLURM_STEP_ID=-5 ./index"' # as later versions of Slurm have it
check 4 'sbatch --wait -n4 --wrap "srun ./index"'
check 1 'sbatch --wait -n4 --wrap "srun -n1 ./index"'
check 4 'sbatch --wait -n4 --output=printed index-job.sbatch traces job.index && sed -i /^Task/!d printed'
check 1 'salloc -n4 ./index'
check 1 'salloc -n4' './index'
check 4 'salloc -n4' 'srun ./index'
check 1 'srun -n4 --pty bash' './index'
check 1 'srun -n4 --mpi=pmi2 --pty bash' './index'
check 2 'srun -n4 --pty bash' 'srun --overlap -n2 ./index'
check 1 'srun -n4 --pty bash' 'sbatch --wait -n4 --wrap ./index'

scontrol shutdown
echo "$failures failed."
((failures == 0))
