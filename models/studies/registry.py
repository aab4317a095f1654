"""The studies by name, which is also the name of the model whose feature table each one reads."""

from collections.abc import Callable
from dataclasses import dataclass

from models.studies.albacore import cnn_cross_entries, dual_modal_entries
from models.studies.bigeye import emd_bilstm_entries
from models.studies.experiment import Entry, Experiment
from models.studies.squid import alexnet_entries


@dataclass(frozen=True)
class Study:
    entries: Callable[[Experiment], list[Entry]]
    seeds: int


STUDIES = {
    "cnn_cross": Study(cnn_cross_entries, seeds=5),
    "dual_modal": Study(dual_modal_entries, seeds=5),
    "alexnet": Study(alexnet_entries, seeds=3),
    "emd_bilstm": Study(emd_bilstm_entries, seeds=5),
}
