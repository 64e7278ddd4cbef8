"""A trained network, as part of a model or of optimised associations."""

from dataclasses import dataclass

from attrtool.arrays import Array


@dataclass(kw_only=True)
class Network:
    """All that is needed to rebuild a network and run it."""

    trunk: str  # "features" where it reads feature rows; any other trunk reads pixels
    weights: dict[str, Array]

    @property
    def reads_pixels(self) -> bool:
        return self.trunk != "features"
