"""The studies by name, which is also the name of the model whose feature table each one reads."""

from models.studies.albacore import cnn_cross_entries, dual_modal_entries
from models.studies.bigeye import emd_bilstm_entries
from models.studies.squid import alexnet_entries

STUDIES = {
    "cnn_cross": cnn_cross_entries,
    "dual_modal": dual_modal_entries,
    "alexnet": alexnet_entries,
    "emd_bilstm": emd_bilstm_entries,
}
