"""The model: its spec, encoders, float ensemble, bit-exact reference, and data and model files."""

from typing import TYPE_CHECKING, Any

from .data import Columns, Dataset, Samples, load_data
from .engine import BitExactEngine, Engine, Prediction, Tallies
from .engines.floating import FloatEngine
from .engines.reference import ReferenceEngine
from .ensemble.ensemble import Ensemble, ensemble_profile
from .ensemble.members import ConvolutionalNetworks, MultilayerPerceptrons, Perceptrons
from .errors import GibbsError, InputError, TallyOverflowError
from .front_ends.image.settings import Convolution
from .learning.learner import Learner
from .learning.profile import Profile, loss_profile
from .learning.shards import forget, halve, merge
from .learning.tuning import new_model
from .model import Model
from .model.file import load_model, save_model
from .schedule import Schedule
from .spec import Settings

if TYPE_CHECKING:
    from .estimator import GibbsClassifier

__all__ = [
    "BitExactEngine",
    "Columns",
    "Convolution",
    "ConvolutionalNetworks",
    "Dataset",
    "Engine",
    "Ensemble",
    "FloatEngine",
    "GibbsClassifier",
    "GibbsError",
    "InputError",
    "Learner",
    "Model",
    "MultilayerPerceptrons",
    "Perceptrons",
    "Prediction",
    "Profile",
    "ReferenceEngine",
    "Samples",
    "Schedule",
    "Settings",
    "Tallies",
    "TallyOverflowError",
    "ensemble_profile",
    "forget",
    "halve",
    "load_data",
    "load_model",
    "loss_profile",
    "merge",
    "new_model",
    "save_model",
]


def __getattr__(name: str) -> Any:
    # scikit-learn takes a second to import, and only the classifier needs it.
    if name != "GibbsClassifier":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .estimator import GibbsClassifier

    return GibbsClassifier


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
