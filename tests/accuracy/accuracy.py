"""Measures how often the findings are right, on seeded simulated jobs of which every second one has a fault.

The true cost of a fault is the job's mean step less that of the same job, with the same random numbers, without it.
The exit status is 1 if a target is missed.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean, median

from simulate import kineto
from simulate.job import Clock, Fault, Job
from simulate.machine import Rank
from simulate.training import run

LEAST_COST = 0.03
LEAST_NAMED = 0.95
LARGEST_MEDIAN_ERROR = 0.1
KINDS = {"slow-gpu": "slow_device", "slow-attention": "slow_kernel", "slow-loader": "slow_host", "pause": "pause",
         "slow-link": "slow_link", "heavy-stage": "heavy_stage"}
# Replicas, tensor-parallel ranks and stages
LAYOUTS = [(2, 1, 1), (4, 1, 1), (8, 1, 1), (16, 1, 1), (1, 4, 1), (2, 2, 1), (4, 2, 1), (2, 4, 1), (4, 4, 1),
           (1, 1, 4), (2, 1, 2), (4, 1, 2), (2, 1, 4), (1, 2, 2), (1, 2, 4), (2, 2, 2), (2, 2, 4)]


@dataclass(frozen=True)
class Outcome:
    job: Job
    cost: float  # as a share of the step
    is_named: bool
    accused: list[str]  # the culprits other than the true one
    saving_error: float  # as a share of the true saving
    replay_error: float


def draw_fault(draw: random.Random, job: Job) -> Fault:
    kinds = ["slow-gpu", "slow-attention", "slow-loader", "pause"]
    # With one axis, all transfers that could be compared have the slow rank in them, so no trace can tell which it is.
    kinds += ["slow-link"] if sum(size > 1 for size in (job.dp, job.tp, job.pp)) > 1 else []
    kinds += ["heavy-stage"] if job.pp > 1 else []
    rank = draw.randrange(job.size)
    whole_steps = job.recorded_steps[1:-1] if job.cut else job.recorded_steps
    settings: dict[str, dict[str, float]] = {
        "slow-gpu": {"rank": rank, "factor": draw.uniform(1.04, 1.5)},
        "slow-attention": {"rank": rank, "factor": draw.uniform(1.5, 4)},
        "slow-loader": {"rank": rank % (job.dp * job.tp), "ms": draw.uniform(1, 12)},
        "pause": {"rank": rank, "step": draw.choice(whole_steps), "ms": draw.uniform(5, 60)},
        "slow-link": {"rank": rank, "factor": draw.uniform(2, 8)},
        "heavy-stage": {"stage": draw.randrange(job.pp), "layers": draw.randint(1, 2)},
    }
    kind = draw.choice(kinds)
    return Fault(kind, settings[kind])


def draw_job(seed: int) -> Job:
    draw = random.Random(f"accuracy/{seed}")
    dp, tp, pp = draw.choice(LAYOUTS)
    gpus_per_host = draw.choice([4, 8])
    hosts = range(1, (dp * tp * pp - 1) // gpus_per_host + 1) if draw.random() < 0.7 else range(0)
    cut = draw.random() < 0.2
    job = Job(seed=seed, dp=dp, tp=tp, pp=pp, layers=draw.randint(2, 3),
              microbatches=draw.choice([2, 4]) if pp > 1 else draw.choice([1, 2]),
              steps=draw.randint(3, 5) + 2 * cut, gpus_per_host=gpus_per_host, noise=draw.uniform(0.5, 1.5), faults=[],
              clocks=[Clock(host, draw.uniform(-50_000, 50_000), draw.uniform(-50, 50)) for host in hosts],
              collective_args=draw.choice(["full", "full", "no-seq", "none"]), host_names=draw.random() < 0.8,
              cut=cut, marks_steps=draw.random() < 0.6)
    return replace(job, faults=[draw_fault(draw, job)]) if seed % 2 else job


def step_us(ranks: list[Rank]) -> float:
    return fmean(step.end - step.start for rank in ranks for step in kineto.steps(rank))


def report(program: str, ranks: list[Rank], folder: Path) -> dict[str, list[dict[str, str | float]]]:
    folder.mkdir(parents=True, exist_ok=True)
    for rank in ranks:
        kineto.write(rank, folder)
    command = [program, "report", "culprits,what_if", str(folder), "--format", "json", "--set", "change=none"]
    tables = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["tables"]
    return {name: [dict(zip(table["columns"], row)) for row in table["rows"]] for name, table in tables.items()}


def try_job(program: str, keep: Path | None, seed: int) -> Outcome:
    job = draw_job(seed)
    ranks = run(job)
    with tempfile.TemporaryDirectory() as scratch:
        tables = report(program, ranks, (keep or Path(scratch)) / f"job-{seed}")
    culprits = {f"{row['kind']} {row['rank']}": float(row["saving_us"]) for row in tables["culprits"]}
    replay_error = abs(float(tables["what_if"][0]["error_pct"])) / 100
    if not job.faults:
        return Outcome(job, 0, False, list(culprits), 0, replay_error)
    fault = job.faults[0]
    rank = fault.settings["rank"] if "rank" in fault.settings else fault.settings["stage"] * job.dp * job.tp
    saving = step_us(ranks) - step_us(run(replace(job, faults=[])))
    found = culprits.pop(f"{KINDS[fault.kind]} {rank}", None)
    error = abs(found - saving) / max(saving, 1) if found is not None else 0
    return Outcome(job, saving / step_us(ranks), found is not None, list(culprits), error, replay_error)


def describe(outcome: Outcome) -> str:
    job = outcome.job
    faults = "".join(f"{fault.kind} { {key: round(value, 2) for key, value in fault.settings.items()} } "
                     for fault in job.faults)
    return (f"seed {job.seed}: dp{job.dp} tp{job.tp} pp{job.pp}, args {job.collective_args}"
            f"{', cut' * job.cut}{', no steps' * (not job.marks_steps)}{', no hosts' * (not job.host_names)}; "
            f"{faults}costs {outcome.cost:.1%}, {'named' if outcome.is_named else 'not named'}, "
            f"accused {outcome.accused}")


def summarise(outcomes: list[Outcome]) -> bool:
    healthy = [outcome for outcome in outcomes if not outcome.job.faults]
    costly = [outcome for outcome in outcomes if outcome.cost >= LEAST_COST]
    named = [outcome for outcome in costly if outcome.is_named]
    for outcome in outcomes:
        if outcome.accused or (outcome.cost >= LEAST_COST and not outcome.is_named):
            print(describe(outcome))
    totals = Counter(outcome.job.faults[0].kind for outcome in costly)
    for kind, count in sorted(Counter(outcome.job.faults[0].kind for outcome in named).items()):
        print(f"{kind:16}{count} of {totals[kind]}")
    errors = sorted(outcome.saving_error for outcome in named) or [0.0]
    accusing = sum(bool(outcome.accused) for outcome in healthy)
    print(f"Named {len(named)} of {len(costly)} faults that cost {LEAST_COST:.0%} of a step or more.")
    print(f"Accused a rank in {accusing} of {len(healthy)} healthy jobs, and a wrong one or for a wrong reason in "
          f"{sum(bool(outcome.accused) for outcome in outcomes) - accusing} of {len(outcomes) - len(healthy)} others.")
    print(f"Savings err by {median(errors):.1%} in the median, and by {errors[len(errors) * 9 // 10]:.1%} at the "
          f"90th percentile. The unchanged replay errs by at most {max(o.replay_error for o in outcomes):.2%}.")
    return len(named) >= LEAST_NAMED * len(costly) and accusing == 0 and median(errors) <= LARGEST_MEDIAN_ERROR


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of traceloom")
    parser.add_argument("--jobs", type=int, default=400)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="where to leave the jobs' traces")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.jobs)
    with ProcessPoolExecutor() as pool:
        outcomes = list(pool.map(partial(try_job, options.program, options.keep), seeds))
    return 0 if summarise(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
