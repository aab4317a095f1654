"""A habitat model: extremely randomised trees, whose forecasts are means of past catches and so never exceed them."""

import pickle
from importlib.metadata import version

import numpy as np

from models.bounds import local_range
from models.central import name_central
from models.habitat import as_matrix, forecast_columns, response_of, sample_weights
from models.history import History
from models.interface import Forecast, Habitat, Model, OceanResponse, Samples, Trained, Training
from models.series import Ints, joined

TREES = 40
LEAF_CATCHES = 5  # a leaf has room for this many, so the rarer the species, the larger its leaves
FEW_FISH_CATCHES = 15  # more, where a catch is only a fish or two
MOST_LEAVES = 1500
CHANCE_WEIGHT = 0.3  # of the two chances beside CPUE, in choosing splits


class Trees(Model):
    features = Habitat()
    # A pickle is only good for the scikit-learn that wrote it.
    version = f"scikit-learn {version('scikit-learn')}"

    def fit(self, samples: Samples, history: History, training: Training) -> Trained:
        from sklearn.ensemble import ExtraTreesRegressor
        from sklearn.impute import SimpleImputer
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        cpue = history.catch.capped[samples.period, samples.cell]
        scales = np.array([cpue.std() or 1, 1 / CHANCE_WEIGHT, 1 / CHANCE_WEIGHT])
        catches = round(LEAF_CATCHES + FEW_FISH_CATCHES * min(history.catch.count_noise, 1))
        leaf = max(catches * len(cpue) // max(int(np.count_nonzero(cpue)), 1), len(cpue) // MOST_LEAVES)
        forest = ExtraTreesRegressor(TREES, min_samples_leaf=leaf, max_features=0.5, random_state=training.seed)
        model = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), forest)
        outcomes = np.column_stack([cpue, cpue > 0, samples.is_central]) / scales
        model.fit(
            as_matrix(samples.habitat), outcomes, extratreesregressor__sample_weight=sample_weights(samples, history)
        )
        shares = zip(samples.habitat, forest.feature_importances_.round(3).tolist(), strict=True)
        return Trained(
            {"pipeline": np.frombuffer(pickle.dumps(model), np.uint8), "scales": scales},
            settings={"trees": TREES, "least_leaf": leaf} | {f"importance.{name}": share for name, share in shares},
        )

    def predict(self, trained: Trained, history: History, targets: Ints) -> Forecast:
        model = pickle.loads(trained.state["pipeline"].data)
        columns = joined(forecast_columns(history.with_sets_so_far(), targets))
        figures = (model.predict(as_matrix(columns)) * trained.state["scales"]).T.reshape(3, 3, len(targets), -1)
        # Like water far away is no reason to expect more than a place has ever given.
        cpue, without_ocean, normal = np.minimum(figures[0], local_range(history)[1])
        p_catch, p_central = figures[1:, 0].clip(0, 1)
        return Forecast(
            cpue=cpue,
            p_catch=p_catch,
            p_central=p_central,
            is_central=name_central(p_central, history, targets),
            normal=normal,
            ocean_part=cpue - without_ocean,
        )

    def ocean_response(self, trained: Trained, history: History) -> OceanResponse:
        model = pickle.loads(trained.state["pipeline"].data)
        return response_of(lambda rows: model.predict(rows)[:, 0] * trained.state["scales"][0], history)
