"""Every front end, and which one some settings or options ask for."""

from ..errors import InputError
from ..recipe import Recipe
from ..spec import Settings
from .dense.front_end import DenseFrontEnd
from .image.front_end import ImageFrontEnd
from .interface import FrontEnd
from .signal.front_end import SignalFrontEnd

DENSE, IMAGE, SIGNAL = FRONT_ENDS = DenseFrontEnd(), ImageFrontEnd(), SignalFrontEnd()


def front_end_of(settings: Settings) -> FrontEnd:
    return SIGNAL if settings.window else IMAGE if settings.convolution else DENSE


def front_end_for(recipe: Recipe) -> FrontEnd:
    if recipe.signal and recipe.convolutional:
        raise InputError("the samples can be images or signals, but not both")
    return SIGNAL if recipe.signal else IMAGE if recipe.convolutional else DENSE
