"""`convzoo list` and a game's help offer only what that game takes."""

import re

import pytest
from reference.support import refused

from conv_envs import GameEnv
from conv_envs.game.registry import installed_games
from conv_experiments.cli.run import offered_settings


@pytest.mark.parametrize("spec", installed_games(), ids=lambda spec: spec.name)
def test_every_block_that_is_offered_can_be_observed(spec):
    blocks = re.search(r"\((.*)\)", offered_settings(spec)["observe"])[1]
    assert GameEnv(spec, n_agents=30, observe=blocks).settings.observe == tuple(sorted(spec.blocks))
    with refused("no gst block", f"It has {blocks}"):
        GameEnv(spec, observe="gst")


def test_times_and_new_payoffs_are_offered_only_where_they_are_played(convzoo):
    lexicon, pairwise = (convzoo(f"run {game} --help").stdout for game in ("lexicon", "pairwise"))
    for words in "--time-column", "New payoffs":
        assert words in pairwise
        assert words not in lexicon
