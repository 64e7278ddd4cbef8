"""How a photo becomes the square that a network sees."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from attrtool.arrays import Array, Vector

if TYPE_CHECKING:
    from PIL.Image import Image

BICUBIC = 3  # Pillow's number for it


class Frame(NamedTuple):
    """A square of `size` pixels a side that shows the `whole` photo, or else its largest central square."""

    size: int
    whole: bool = False
    resample: int = BICUBIC

    @property
    def detail(self) -> int:
        """The pixels a side that decoding must keep. A large JPEG is decoded faster at a fraction of its size."""
        return 3 * self.size // 2 if self.whole else 2 * self.size

    def cut(self, image: "Image", crop: Vector | None = None) -> Array:
        """Return (size, size, 3) bytes. `crop` picks another square: its side, left and top from 0 to 1, and a flip."""
        share, across, down, flip = (1, 0.5, 0.5, 0) if crop is None else crop
        if not self.whole:
            side = max(1, round(share * min(image.size)))
            left, top = int(across * (image.width - side)), int(down * (image.height - side))
            image = image.crop((left, top, left + side, top + side))
        square = np.array(image.resize((self.size, self.size), self.resample))
        return square[:, ::-1] if flip else square
