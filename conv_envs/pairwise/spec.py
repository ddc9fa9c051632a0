"""The pairwise game's settings, and its entry point."""

from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import model_validator

from conv_envs.game.settings import (
    Block,
    Listed,
    NamedActionSettings,
    Payoff,
    Rows,
    require_square,
    setting,
)
from conv_envs.game.spec import GameSpec

Matrix = Annotated[tuple[tuple[Payoff, ...], ...], Rows]
OF_CONTACTS = ("contacts", "shuffled-contacts")


class PairwiseSettings(NamedActionSettings):
    takes_weights: ClassVar[bool] = True
    payoff_settings: ClassVar[tuple[str, ...]] = ("payoffs", "partner_payoffs")

    observe: Annotated[tuple[Block, ...], Listed] = setting(("partner",), "observation blocks")
    schedule: Literal["matching", "sequential", "edge", "contacts", "shuffled-contacts"] = setting(
        "matching",
        "who meets: a matching, an agent and a neighbour, an edge's ends, or timed contacts",
    )
    roles: bool = setting(False, "tell each agent whether it is the initiator, as its concept")
    payoffs: Matrix | None = setting(
        None, "the initiator's payoff by its action (row) and the other's (column), as in '4,0;3,3'"
    )
    partner_payoffs: Matrix | None = setting(
        None, "the partner's payoff by its action (row) and the other's; by default the same game"
    )

    @property
    def shape(self) -> tuple[int, int]:
        return 1 + self.roles, self.n_actions

    @property
    def walks_edges(self) -> bool:
        return "neighbour_values" in self.observe

    @property
    def keeps_action_rows(self) -> bool:
        return bool({*self.observe} - {"partner"})

    @property
    def plays_contacts(self) -> bool:
        return self.schedule in OF_CONTACTS

    def meeting_payoffs(self) -> np.ndarray | None:
        if self.payoffs is None and self.partner_payoffs is None:
            return None
        of_initiator = np.array(self.payoffs or 2 * np.eye(self.n_actions) - 1)
        return np.array([of_initiator, self.partner_payoffs or of_initiator])

    def chance_of_winning(self) -> float | None:
        return None if self.payoffs or self.partner_payoffs else 1 / self.n_actions

    @model_validator(mode="after")
    def _payoffs_fit(self) -> Self:
        for name in ("payoffs", "partner_payoffs"):
            if (matrix := getattr(self, name)) is not None:
                require_square(name, matrix, "n_actions", self.n_actions)
        return self

    @model_validator(mode="after")
    def _contacts_fit(self) -> Self:
        if self.plays_contacts and self.is_generated:
            raise ValueError(
                f"schedule={self.schedule!r} needs a file or a graph with times, "
                f"and network={self.network!r} has none"
            )
        return self


PAIRWISE = GameSpec(
    name="pairwise",
    summary="Two neighbours meet, act at once, and see what the other did.",
    settings=PairwiseSettings,
    rules="conv_envs.pairwise.rules:PairwiseRules",
    env="conv_envs.pairwise:PairwiseGameEnv",
    time_unit="unit",
    measures=("policy", "actions"),
    blocks=("gist", "values", "neighbour_values", "partner"),
    test_settings={"n_actions": 3},
)
