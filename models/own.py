"""A user's own model. It travels as its file's text, so a cluster's workers need no copy of the file."""

import ast
import hashlib
import sys
import traceback
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from models.history import History
from models.interface import CannotTrain, Forecast, Model, OceanResponse, Samples, Trained, Training
from models.regressor import Regressor
from models.series import Ints


class OwnModel(Model):
    def __init__(self, source: bytes, file: str, name: str) -> None:
        self._origin = source, file, name
        model = _loaded(*self._origin)
        vars(self).update({key: getattr(model, key) for key in ("features", "uses_other_sources", "is_network")})
        code = hashlib.sha256(b"".join([source, *_imported_code(source, set())]))
        vars(self)["version"] = f"{code.hexdigest()}:{name}:{model.version}"

    def fit(self, samples: Samples, history: History, training: Training) -> Trained:
        return _loaded(*self._origin).fit(samples, history, training)

    def predict(self, trained: Trained, history: History, targets: Ints) -> Forecast:
        return _loaded(*self._origin).predict(trained, history, targets)

    def ocean_response(self, trained: Trained, history: History) -> OceanResponse | None:
        return _loaded(*self._origin).ocean_response(trained, history)


def _imported_code(source: bytes, seen: set[str]) -> Iterator[bytes]:
    """All of each package that the source imports; and each lone module, with what that imports in turn."""
    for node in ast.walk(ast.parse(source)):
        names = [each.name for each in node.names] if isinstance(node, ast.Import) else []
        names += [node.module or ""] if isinstance(node, ast.ImportFrom) and not node.level else []
        for name in sorted({each.partition(".")[0] for each in names} - sys.stdlib_module_names - seen):
            seen.add(name)
            spec = find_spec(name)
            if spec and spec.submodule_search_locations:
                files = (file for folder in spec.submodule_search_locations for file in Path(folder).rglob("*.py"))
                yield from (hashlib.sha256(file.read_bytes()).digest() for file in sorted(files))
            elif spec and str(spec.origin).endswith(".py"):
                yield (module := Path(str(spec.origin)).read_bytes())
                yield from _imported_code(module, seen)


@cache
def _loaded(source: bytes, file: str, name: str) -> Model:
    # Stored fits name the module of their classes, so its name must be the same in every process.
    module = ModuleType(f"fishcast_model_{hashlib.sha256(source).hexdigest()[:16]}")
    module.__file__, sys.modules[module.__name__] = file, module
    try:
        exec(compile(source, file, "exec"), vars(module))
        found: Any = getattr(module, name, None)
        found = found() if isinstance(found, type) else found
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
        place = f", line {lines[-1]}" if lines else ""
        raise CannotTrain(f"{file}{place}: {type(error).__name__}: {error}") from None
    if isinstance(found, Model):
        return found
    if all(hasattr(found, method) for method in ("fit", "predict", "get_params")):
        return Regressor(found)
    raise CannotTrain(f"{file} has no scikit-learn regressor or fishcast model named {name}")
