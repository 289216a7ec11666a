"""The model: its spec, encoders, float ensemble, bit-exact reference, and data and model files."""

from .data import Dataset, Samples, load_data
from .engine import Engine, Prediction, Tallies
from .errors import GibbsError, InputError, TallyOverflowError
from .floating import FloatEngine
from .learner import Learner
from .model import Model, new_model
from .model_file import load_model, save_model
from .reference import ReferenceEngine
from .spec import Settings

__all__ = [
    "Dataset",
    "Engine",
    "FloatEngine",
    "GibbsError",
    "InputError",
    "Learner",
    "Model",
    "Prediction",
    "ReferenceEngine",
    "Samples",
    "Settings",
    "Tallies",
    "TallyOverflowError",
    "load_data",
    "load_model",
    "new_model",
    "save_model",
]
