"""A user's own model, as the manual's page has it."""

import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from flows.runtime.failures import RunFailed
from models.own import OwnModel
from tests.flows.boats import logbook, write
from tests.models.grounds import fit, grounds

PAGE = (Path(__file__).parents[2] / "docs" / "add-a-model.md").read_text("utf-8")
REGRESSOR, NOTEBOOK, MODEL = re.findall(r"```python\n(.*?)```", PAGE, re.S)
SECTION, QUERY = (re.search(rf"```{kind}\n(.*?)```", PAGE, re.S)[1] for kind in ("toml", "sql"))
PIPELINE = b"""
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

class Forest(RandomForestRegressor):
    pass

forest = make_pipeline(FunctionTransformer(lambda columns: columns[:, :8]), Forest(3))
"""


def test_the_manuals_models_are_trained_scored_and_weighed(site):
    site.config.with_name("my_model.py").write_text(REGRESSOR + MODEL)
    site.edit("cell_degrees = 5", 'cell_degrees = 5\nmodels = ["boosted", "last_year"]')
    site.edit("[ocean.sst]", f'{SECTION}[model.last_year]\nestimator = "my_model.py:LastYear"\n[ocean.sst]')
    site.run()
    for model in ("boosted", "last_year"):
        assert site.value("SELECT count(cpue) FROM forecasts WHERE model = ?", model) == 6 * 42
    skill = {model: skill for _, model, skill, *_ in site.rows(QUERY)}
    weight = dict(site.rows("SELECT member, cpue_weight FROM ensemble_weights"))
    assert skill["boosted"] > skill["last_year"] and weight["boosted"] > weight["last_year"]
    exec(NOTEBOOK.replace("fishcast-home", site.home.folder.as_posix()), notebook := {})
    assert len(notebook["rows"]) == site.value("SELECT count(*) FROM features.boosted") > 0


def test_editing_the_file_trains_it_again_and_a_fault_is_named_by_its_line(fleet):
    write(fleet, logbook())
    fleet.edit("[fishery.tuna]", '[model.flat]\nestimator = "flat.py:flat"\n[fishery.tuna]')

    def backtest(code):
        fleet.config.with_name("flat.py").write_text(f"from sklearn.dummy import DummyRegressor\n{code}")
        fleet.backtest("2023-06", "2023-06", models=["flat"])
        return fleet.value("SELECT DISTINCT cpue FROM backtests WHERE model = 'flat'")

    assert [backtest(f"flat = DummyRegressor(strategy='constant', constant={each})") for each in (9, 11)] == [9, 11]
    with pytest.raises(RunFailed, match=r"model\.flat\.estimator: .*flat\.py, line 2: NameError"):
        backtest("flat = Dummy()")
    with pytest.raises(RunFailed, match="has no scikit-learn regressor or fishcast model named flat"):
        backtest("flat = 3")


@pytest.mark.parametrize("edited", ["own_rates.py", "own_base.py", "own_package/deep/rates.py"])
def test_a_change_to_imported_code_is_another_version(tmp_path, monkeypatch, edited):
    files = {"own_rates.py": "from own_base import RATE", "own_base.py": "RATE = 1", "own_package/deep/rates.py": ""}
    for name, code in (files | {"unrelated.py": ""}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    source = PIPELINE + b"def later():\n    import own_rates, own_package.deep.rates, only_on_the_cluster\n"

    def version_after(name):
        (tmp_path / name).write_text(f"{(tmp_path / name).read_text()}\nRATE = 2")
        return OwnModel(source, "own.py", "forest").version

    assert OwnModel(source, "own.py", "forest").version == version_after("unrelated.py") != version_after(edited)


def test_a_process_without_the_file_repeats_the_fit_and_reads_a_stored_one():
    model, history, targets = OwnModel(PIPELINE, "gone.py", "forest"), grounds(years=4)[0], np.array([36])
    trained, known = fit(model, history, 36), history.known_at(36)
    script = (
        "import pickle, sys; model, *given = pickle.load(sys.stdin.buffer);"
        "pickle.dump(model.predict(*given).cpue, sys.stdout.buffer)"
    )
    sent = pickle.dumps((model, trained, known, targets))
    done = subprocess.run([sys.executable, "-c", script], input=sent, capture_output=True, check=True)
    assert (pickle.loads(done.stdout) == model.predict(fit(model, history, 36), known, targets).cpue).all()
