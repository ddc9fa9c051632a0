"""The coordination game's settings, and its entry point."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import model_validator

from conv_envs.game.settings import (
    NamedActionSettings,
    Payoff,
    Rows,
    require_square,
    setting,
    treats_actions_alike,
)
from conv_envs.game.spec import GameSpec
from conv_envs.validation import Real, Share


class CoordinationSettings(NamedActionSettings):
    takes_weights: ClassVar[bool] = True
    payoff_settings: ClassVar[tuple[str, ...]] = ("payoffs", "quorum", "minority_payoff")

    mode: Literal["bilateral", "multilateral"] = setting(
        "bilateral", "an initiator plays each neighbour, or all of them at once"
    )
    updating: Literal["synchronous", "asynchronous"] = setting(
        "synchronous", "all agents choose at once, or one random agent at a time"
    )
    initiator_share: Share = setting(0.2, "share of agents that start games in a step")
    quorum: Real = setting(
        0.75,
        "multilateral: the share of players, above half, that must agree to earn +0.5",
        gt=0.5,
        le=1,
    )
    minority_payoff: Payoff = setting(-1.0, "multilateral: the payoff outside the quorum")
    payoffs: Annotated[tuple[tuple[Payoff, ...], ...], Rows] | None = setting(
        None, "bilateral: my payoff by my action (row) and yours (column), as in '4,0;3,3'"
    )

    @property
    def keeps_worlds_apart(self) -> bool:
        return super().keeps_worlds_apart or self.updating == "asynchronous"

    def idle(self) -> dict[str, str]:
        multilateral = ("quorum", "minority_payoff") if self.mode == "bilateral" else ()
        idle = super().idle() | dict.fromkeys(multilateral, "mode=multilateral")
        if self.updating == "asynchronous":
            idle["initiator_share"] = "updating=synchronous"
        return idle

    def chance_of_winning(self) -> float | None:
        are_alike = self.payoffs is None or treats_actions_alike(self.payoffs)
        return 1 / self.n_actions if are_alike else None

    @model_validator(mode="after")
    def _payoffs_fit(self) -> Self:
        if self.payoffs is not None:
            if self.mode != "bilateral":
                raise ValueError("payoffs needs mode='bilateral'")
            require_square("payoffs", self.payoffs, "n_actions", self.n_actions)
        return self

    @model_validator(mode="after")
    def _weight_fits(self) -> Self:
        if self.weight is not None and self.mode != "bilateral":
            raise ValueError(
                "weight needs mode='bilateral': in a multilateral game all of a host's neighbours "
                "play at once, so no pair has a rate of its own"
            )
        if self.weight is not None and "neighbour_payoffs" in self.observe:
            raise ValueError(
                "weight can't be used with the neighbour_payoffs block, or a learner that reads "
                "it: that block shows every neighbour's games alike, whatever their weights"
            )
        return self


COORDINATION = GameSpec(
    name="coordination",
    summary="Agents are paid for choosing the same action as their neighbours.",
    settings=CoordinationSettings,
    rules="conv_envs.coordination.rules:CoordinationRules",
    env="conv_envs.coordination:NetworkCoordinationEnv",
    other_time_units={("updating", "asynchronous"): "unit"},  # of N revisions
    blocks=("gist", "values", "neighbour_values", "neighbour_payoffs"),
    plays_unions=True,
    default_learner="gist-q",
    test_settings={"n_actions": 3, "initiator_share": 0.15},
)
