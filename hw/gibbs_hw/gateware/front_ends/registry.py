"""Every front end's part, and which one some sizes or settings ask for."""

from collections.abc import Callable, Mapping

from gibbs_hw.parts import FrontEndPart
from gibbs_hw.sizes import CoreSizes
from gibbs_ref import Settings

from .dense.part import DensePart
from .image.part import ImagePart


def front_end_for(sizes: Mapping[str, int]) -> Callable[[CoreSizes], FrontEndPart]:
    return ImagePart if sizes["max_side"] else DensePart


def front_end_of(settings: Settings) -> type[FrontEndPart]:
    return ImagePart if settings.convolution else DensePart
