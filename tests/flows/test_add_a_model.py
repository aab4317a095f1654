import re
from pathlib import Path

from models.registry import MODELS

PAGE = Path(__file__).parents[2] / "docs" / "add-a-model.md"


def test_the_manuals_model_needs_only_its_registry_line(site, monkeypatch):
    module = {}
    exec(re.search(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.S)[1], module)
    monkeypatch.setitem(MODELS, "last_year", module["LastYear"]())
    site.edit("cell_degrees = 5", 'cell_degrees = 5\nmodels = ["last_year"]')
    site.run()
    assert site.value("SELECT count(cpue) FROM forecasts WHERE model = 'last_year'") == 6 * 42
    assert site.value("SELECT count(*) FROM features.last_year") > 0
    assert site.value("SELECT count(*) FROM ensemble_weights WHERE member = 'last_year'") == 1
