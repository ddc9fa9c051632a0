"""The lexicon game's settings, and its entry point."""

import math
from typing import Annotated, ClassVar, Self

from pydantic import model_validator

from conv_envs.game.settings import (
    Block,
    GameSettings,
    Listed,
    Rows,
    Weight,
    require_square,
    setting,
)
from conv_envs.game.spec import GameSpec
from conv_envs.validation import Count, Several, Share


class LexiconSettings(GameSettings):
    takes_weights: ClassVar[bool] = True

    n_agents: Several = setting(1000, "size of a generated network")
    observe: Annotated[tuple[Block, ...], Listed] = setting(("values",), "observation blocks")
    max_cycles: Count = setting(1_200_000, "rounds until truncation")
    committed_threshold: Share = setting(
        0.8, "the spoken adoption that committed_from=convention awaits"
    )
    n_concepts: Count = setting(10, "concepts to name")
    n_words: Several = setting(10, "words to choose from")
    rounds_per_episode: Count = setting(20, "rounds in one of the paper's episodes")
    noise: Weight = setting(0.5, "standard deviation of the reward's Gaussian noise")
    homonyms: bool = setting(False, "let one word serve several concepts: no word is barred")
    concept_frequencies: Annotated[tuple[Weight, ...], Listed] | None = setting(
        None, "draw concepts independently with these weights, in place of random orderings"
    )
    concept_transitions: Annotated[tuple[tuple[Weight, ...], ...], Rows] | None = setting(
        None,
        "draw the first concept uniformly, and each next by the weights in the current one's row",
    )

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_concepts, self.n_words

    @property
    def sizes(self) -> str:
        return f"n_concepts={self.n_concepts}, n_words={self.n_words}"

    @property
    def rounds_per_unit(self) -> int:
        return self.rounds_per_episode

    @property
    def shows_concept(self) -> bool:
        return True

    @property
    def bars_actions(self) -> bool:
        return not self.homonyms

    def chance_of_winning(self) -> float:
        concepts, words = self.shape
        if self.homonyms:
            return 1 / words**concepts
        if concepts <= words:
            return 1 / math.perm(words, concepts)
        # The lexicons that use every word, by inclusion and exclusion.
        terms = ((-1) ** k * math.comb(words, k) * (words - k) ** concepts for k in range(words))
        return 1 / sum(terms)

    @model_validator(mode="after")
    def _concepts_fit(self) -> Self:
        frequencies, transitions = self.concept_frequencies, self.concept_transitions
        if frequencies is not None and transitions is not None:
            raise ValueError("give concept_frequencies or concept_transitions, not both")
        if frequencies is not None and (
            len(frequencies) != self.n_concepts or not any(frequencies)
        ):
            raise ValueError(
                f"concept_frequencies should be n_concepts={self.n_concepts} weights, not all 0"
            )
        if transitions is not None:
            require_square("concept_transitions", transitions, "n_concepts", self.n_concepts)
            if not all(any(row) for row in transitions):
                raise ValueError("concept_transitions should have a weight above 0 in every row")
        return self


LEXICON = GameSpec(
    name="lexicon",
    summary="Agents are paid for using the same word for a concept as their neighbours.",
    settings=LexiconSettings,
    rules="conv_envs.lexicon.rules:LexiconRules",
    env="conv_envs.lexicon:LexiconGameEnv",
    time_unit="episode",
    convention="lexicon",
    measures=("policy",),
    metrics=("specificity",),
    simultaneous=False,
    plays_unions=True,
    default_learner="multiple-q",
    learner_defaults={
        "alpha": 0.1,
        "epsilon": 0.01,
        "gamma": 0.3,
        "aspiration": 1.0,
        "tolerance": None,
    },
    # No two sizes are equal, so that a mixed-up axis shows.
    test_settings={"n_concepts": 3, "n_words": 4, "rounds_per_episode": 6},
)
