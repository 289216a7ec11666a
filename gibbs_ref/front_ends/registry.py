"""Every front end, and which one some settings or options ask for."""

from ..recipe import Recipe
from ..spec import Settings
from .dense.front_end import DenseFrontEnd
from .image.front_end import ImageFrontEnd
from .interface import FrontEnd

DENSE, IMAGE = FRONT_ENDS = DenseFrontEnd(), ImageFrontEnd()


def front_end_of(settings: Settings) -> FrontEnd:
    return IMAGE if settings.convolution else DENSE


def front_end_for(recipe: Recipe) -> FrontEnd:
    return IMAGE if recipe.convolutional else DENSE
