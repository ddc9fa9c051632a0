"""Outside libraries are imported only inside tests, so that collecting these needs no torch."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from conv_agents import Recorder

EXAMPLES = Path(__file__).parents[2] / "examples" / "trainers"


@pytest.fixture
def run_example(monkeypatch):
    """Runs an example. Gives its variables, and its training's `rewards` and `barred` plays."""
    import torch

    torch.set_num_threads(1)
    monkeypatch.syspath_prepend(EXAMPLES)
    rewards, masks, barred = [], [], []
    real_reset, real_step = Recorder.reset, Recorder.step

    def remember(infos):
        masks.append({agent: info["action_mask"] for agent, info in infos.items()})

    def reset(self, seed=None, options=None):
        observations, infos = real_reset(self, seed, options)
        remember(infos)
        return observations, infos

    def step(self, actions):
        barred.extend(not masks[-1][agent][action] for agent, action in actions.items())
        outcome = real_step(self, actions)
        _, paid, _, _, infos = outcome
        rewards.append(np.mean([paid[agent] for agent in paid if infos[agent]["played"]]))
        remember(infos)
        return outcome

    monkeypatch.setattr(Recorder, "reset", reset)
    monkeypatch.setattr(Recorder, "step", step)

    def run(name):
        variables = runpy.run_path(str(EXAMPLES / f"{name}.py"))
        open_share = np.mean([list(by_agent.values()) for by_agent in masks])
        return SimpleNamespace(
            **variables, rewards=np.array(rewards), barred=sum(barred), open_share=open_share
        )

    return run
