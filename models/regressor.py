"""Any scikit-learn regressor as a model of CPUE, on the columns of `models.habitat`."""

import pickle
import sys
from typing import Any

import numpy as np

from models.habitat import as_matrix, forecast_columns, response_of, sample_weights
from models.history import History
from models.interface import Forecast, Habitat, Model, OceanResponse, Samples, Trained, Training
from models.series import Ints, joined
from models.trees import Trees


class Regressor(Model):
    features = Habitat()
    version = f"{Trees.version}, {sys.implementation.cache_tag}"  # cloudpickle keeps bytecode

    def __init__(self, estimator: Any) -> None:
        self._estimator = estimator

    def fit(self, samples: Samples, history: History, training: Training) -> Trained:
        import cloudpickle
        from sklearn.base import clone
        from sklearn.impute import SimpleImputer
        from sklearn.pipeline import Pipeline
        from sklearn.utils.validation import has_fit_parameter

        steps = [("gaps", SimpleImputer(keep_empty_features=True)), ("own", clone(self._estimator))]
        model = Pipeline(steps)
        seeds = [key for key, value in model.get_params().items() if key.endswith("random_state") and value is None]
        model.set_params(**dict.fromkeys(seeds, training.seed))
        last, path = model, ""
        while isinstance(last, Pipeline):
            path, last = f"{path}{last.steps[-1][0]}__", last[-1]
        weights = {f"{path}sample_weight": sample_weights(samples, history)}
        cpue = history.catch.capped[samples.period, samples.cell]
        model.fit(as_matrix(samples.habitat), cpue, **weights if has_fit_parameter(last, "sample_weight") else {})
        return Trained({"pipeline": np.frombuffer(cloudpickle.dumps(model), np.uint8)})

    def predict(self, trained: Trained, history: History, targets: Ints) -> Forecast:
        model = pickle.loads(trained.state["pipeline"].data)
        columns = joined(forecast_columns(history.with_sets_so_far(), targets))
        cpue, without_ocean, normal = np.reshape(model.predict(as_matrix(columns)), (3, len(targets), -1)).clip(0)
        return Forecast(cpue=cpue, normal=normal, ocean_part=cpue - without_ocean)

    def ocean_response(self, trained: Trained, history: History) -> OceanResponse:
        model = pickle.loads(trained.state["pipeline"].data)
        return response_of(lambda rows: np.ravel(model.predict(rows)).clip(0), history)
