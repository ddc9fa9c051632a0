"""The pretrained track: a finished policy plays the held-out runs."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Annotated

import polars as pl
from pydantic import Field, StringConstraints

from conv_agents.evaluation.policy_function import FixedPolicy, PolicyFunction
from conv_agents.partners import among_partners
from conv_agents.training.loop import train
from conv_envs.env.parallel_env import GameEnv
from conv_envs.validation import Checked, check
from conv_experiments.benchmark.scoring import OUTCOME_COLUMNS, outcome_of
from conv_experiments.benchmark.task import find_tasks, held_out_seeds
from conv_experiments.planning.study import Runs
from conv_experiments.store import Store, save_results


class _Entry(Checked):
    method: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
    training_seed: Annotated[int, Field(ge=0, lt=2**53)]
    budget: Annotated[int, Field(ge=0, lt=2**53)]
    runs: Runs


def evaluate(
    policy: PolicyFunction,
    out: str | PathLike[str],
    task: str | Iterable[str],
    *,
    method: str,
    training_seed: int,
    budget: int,
    runs: int = 20,
    observe: Sequence[str] = ("gist",),
) -> pl.DataFrame:
    """Play a pretrained policy on a task's held-out runs, and store them.

    Call it once for each training seed. Testing one again, with another result, replaces its runs.

    Args:
        policy: a function as for `conv_agents.evaluate`, which may have a memory.
        out: the folder of results, which is made if need be.
        task: the name of a task, or several.
        method: the policy's name in tables. Policies of one name are pooled.
        training_seed: tells apart the policies of one method.
        budget: the agent steps of its training: worlds x agents x rounds.
        runs: how many held-out runs to play. They are those of `convzoo sweep benchmark`.
        observe: the observation blocks that the policy reads.

    Returns:
        A row for each run, with the `task`, the `run` and the outcome, as in `scores`.
    """
    given = {"method": method, "training_seed": training_seed, "budget": budget, "runs": runs}
    entry, chosen = check(_Entry, given), find_tasks(task)
    Store(out)  # a folder that can't be written should fail before the runs are played
    seeds = held_out_seeds(entry.runs)
    rows = []
    for each in chosen:
        env = GameEnv(each.game, **each.keywords, observe=observe)
        partners = each.options.tested_among
        players = among_partners(env, FixedPolicy(env, policy, None), partners)
        terms = each.options.model_dump(include={"limit", "hold", "target", "play_on"})
        results = [train(env, players, seed, stories=False, **terms) for seed in seeds]
        settings = {"learner": entry.method, "passes_messages": players.passes_messages}
        settings |= {"training_seed": entry.training_seed, "budget": entry.budget}
        settings |= {"tested_among": partners} if partners else {}
        save_results(out, each.name, results, settings, seeds)
        for run, result in enumerate(results):
            values = vars(result) | {f"learned.{name}": x for name, x in result.learned.items()}
            rows.append({"task": each.name, "run": run} | outcome_of(each, values, is_shared=True))
    return pl.DataFrame(rows, {"task": str, "run": int} | OUTCOME_COLUMNS)
