"""The model: its spec, encoders, float ensemble, bit-exact reference, and data and model files."""

from .data import Columns, Dataset, Samples, load_data
from .engine import Engine, Prediction, Tallies
from .ensemble import Ensemble, ensemble_profile
from .errors import GibbsError, InputError, TallyOverflowError
from .floating import FloatEngine
from .learner import Learner
from .members import ConvolutionalNetworks, MultilayerPerceptrons, Perceptrons
from .model import Model
from .model_file import load_model, save_model
from .profile import Profile, loss_profile
from .reference import ReferenceEngine
from .schedule import Schedule
from .spec import Convolution, Settings
from .tuning import new_model

__all__ = [
    "Columns",
    "Convolution",
    "ConvolutionalNetworks",
    "Dataset",
    "Engine",
    "Ensemble",
    "FloatEngine",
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
    "load_data",
    "load_model",
    "loss_profile",
    "new_model",
    "save_model",
]
