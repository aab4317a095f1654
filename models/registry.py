"""Every model by name. Importing this loads no neural network library."""

from models.baselines import Climatology, Persistence
from models.interface import Model
from models.kriging.model import Kriging
from models.networks.alexnet import AlexNet
from models.networks.cnn_cross import CnnCross
from models.networks.dual_modal import DualModal
from models.networks.emd_bilstm import EmdBiLstm
from models.trees import Trees

MODELS: dict[str, Model] = {
    "climatology": Climatology(),
    "persistence": Persistence(),
    "kriging": Kriging(),
    "trees": Trees(),
    "cnn_cross": CnnCross(),
    "dual_modal": DualModal(),
    "alexnet": AlexNet(),
    "emd_bilstm": EmdBiLstm(),
}

ENSEMBLE = "ensemble"
ALWAYS_RUN = ("climatology", "persistence", "kriging", "trees")
