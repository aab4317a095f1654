from datetime import date

import duckdb
import pytest

from flows.reproduce import reproduce_flow
from flows.runtime.failures import RunFailed
from models.networks.backend import device
from models.studies.registry import STUDIES, Study
from warehouse.simulation.project import write_demo


def reproduce(site, study, fishery="albacore", **parameters):
    reproduce_flow(str(site.config), str(site.home.folder), study, fishery, **parameters)


def test_a_study_works_from_an_empty_home_and_a_rerun_replaces_its_rows(site, capsys, monkeypatch):
    def two_entries(experiment, every=STUDIES["cnn_cross"].entries):
        return [entry for entry in every(experiment) if entry.model in ("cnn_cross", "lookup_table")]

    monkeypatch.setitem(STUDIES, "cnn_cross", Study(two_entries, seeds=2))
    query = (
        "SELECT model, value, spread, seeds, published_value FROM reproductions WHERE metric = 'accuracy' ORDER BY 1"
    )
    reproduce(site, "cnn_cross")
    ours, lookup = first = site.rows(query)
    assert ours[0] == "cnn_cross" and ours[1] > 0.6 and ours[2] >= 0 and ours[3:] == (2, 0.874)
    assert lookup[2:] == (None, 1, None)
    printed = capsys.readouterr().out
    assert f"{ours[1]:.3f}" in printed and "0.874" in printed and "simulated" in printed
    reproduce(site, "cnn_cross")
    assert site.rows(query) == first


def test_an_unknown_study_or_recipe_is_refused_with_the_likely_mend(site):
    with pytest.raises(RunFailed, match="cnn_cross"):
        reproduce(site, "cnn-cross")
    with pytest.raises(RunFailed, match="paper"):
        reproduce(site, "cnn_cross", recipe="papers")


@pytest.mark.skipif(device() == "gpu", reason="there is a GPU")
def test_a_required_gpu_that_is_missing_is_refused(site):
    site.config.write_text(site.config.read_text() + "\n[compute]\nrequire_gpu = true\n")
    with pytest.raises(RunFailed, match="GPU"):
        reproduce(site, "cnn_cross")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "fishery"), [("dual_modal", "albacore"), ("emd_bilstm", "bigeye"), ("alexnet", "squid")]
)
def test_the_other_studies_run_on_the_demo(site, study, fishery, monkeypatch):
    monkeypatch.setitem(STUDIES, study, Study(STUDIES[study].entries, seeds=1))
    write_demo(site.config.parent, date(2024, 6, 1))
    reproduce(site, study, fishery)
    models = {model for (model,) in site.rows("SELECT model FROM reproductions WHERE isfinite(value)")}
    assert {study, "lookup_table"} < models


@pytest.mark.slow
@pytest.mark.realdata
def test_cnn_cross_reaches_its_central_recall_on_real_albacore(fishcast, real_data, tmp_path):
    options = "--config", real_data.parent / "projects" / "papers.toml", "--home", tmp_path
    fishcast(*options, "reproduce", "cnn_cross", "--fishery", "albacore_cnn_cross")
    with duckdb.connect(tmp_path / "fishcast.duckdb", read_only=True) as db:
        scores = dict(db.execute("SELECT metric, value FROM reproductions WHERE model = 'cnn_cross'").fetchall())
    assert scores["central_recall"] > 0.84
    assert scores["accuracy"] > 0.78
