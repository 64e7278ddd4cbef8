"""The settings of learning from shots, which `augment` and `evaluate few-shot` share."""

from dataclasses import dataclass, fields
from typing import Literal

from attrtool.errors import UsageError
from attrtool.settings import Seeded, setting
from attrtool.settings.photos import ListingSettings


@dataclass(frozen=True, kw_only=True)
class ShotSettings(ListingSettings, Seeded):
    """The method, and all that the second paper's Algorithm 1 leaves to choose."""

    method: Literal["prototype", "autoencoder"] | None = setting(
        None,
        "Update the classes' points, or learn the paper's hybrid representation, which the options below imply.",
        paper="autoencoder",
        shown="prototype; paper: autoencoder",
    )
    unsupervised: bool = setting(False, "Learn without the margin loss.")
    margin_only: bool = setting(False, "Learn without the reconstruction loss (figure 5).")
    no_semantic: bool = setting(False, "Learn without the attributes (figure 5).")
    ground_truth: bool = setting(False, "Give each shot its class's attributes (figure 4).")
    threshold: bool = setting(False, "Make the predicted attributes binary.")
    alpha: float | None = setting(None, "Weight of U_A in equation 7.", above=0, shown="chosen")
    beta: float | None = setting(None, "Weight of U_B in equation 7.", above=0, shown="chosen")
    gamma: float | None = setting(None, "Weight of W_B in equation 7.", above=0, shown="chosen")
    eta: float | None = setting(None, "Weight of the margin loss in equation 7.", above=0, shown="chosen")
    tune_on: Literal["seen", "shots"] = setting(
        "seen", "Choose those weights on episodes of seen classes, or by cross-validating the shots."
    )
    rounds: int = setting(20, "Rounds of Algorithm 1.", least=1)
    steps: int = setting(2, "L-BFGS steps a round.", least=1)
    friends: int = setting(3, "Friends, and non-friends, of each shot.", least=1)
    neighbours: int = setting(3, "Shots that vote.", least=1)
    dims: int = setting(50, "Dimensions of the non-semantic part.", least=1)

    def __post_init__(self) -> None:
        if self.method == "prototype" and self.autoencoder_flags:
            raise UsageError(f"{self.autoencoder_flags[0]} needs --method autoencoder")
        if self.unsupervised and (self.margin_only or self.eta):
            raise UsageError("--unsupervised leaves out the margin loss, which --margin-only and --eta are about")

    @property
    def autoencoder_flags(self) -> list[str]:
        """The options that were given and belong to the autoencoder alone."""
        own = (
            one
            for one in fields(ShotSettings)
            if one.name not in (*ListingSettings.options(), "seed", "method", "dims")
        )
        return [self.flag(one.name) for one in own if getattr(self, one.name) != one.default]

    @property
    def by_autoencoder(self) -> bool:
        return self.method == "autoencoder" or bool(self.autoencoder_flags)

    @property
    def regularisers(self) -> dict[str, float]:
        """Those weights of equation 7 that were given."""
        return {name: getattr(self, name) for name in ("alpha", "beta", "gamma", "eta") if getattr(self, name)}


@dataclass(frozen=True, kw_only=True)
class FewShotSettings(ShotSettings):
    dims: int = 50
    shots: tuple[int, ...] = setting((), "Shots a class.", least=0, shown="2,4,6,8,10,20,30; prototype: also 0,1")
    sizes: tuple[int, ...] = setting(
        (10, 20, 50, 85), "Dimensions of the autoencoder's non-semantic part.", flag="--dims", least=1
    )
    test_images: int | None = setting(None, "Test images a class.", least=1, shown="150, or 3/4 of the smallest class")
    runs: int = setting(5, "Random draws of the shots.", least=1)
