"""The product works away from the checkout."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
UV = [sys.executable, "-m", "uv", "--quiet"]
PACKAGES = ("flows", "models", "validation", "warehouse")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([*UV, "build", "--wheel", "--python", sys.executable, "--out-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_packages(wheel):
    files = [path for package in PACKAGES for path in (ROOT / package).rglob("*.*") if path.suffix != ".pyc"]
    assert {path.relative_to(ROOT).as_posix() for path in files} <= set(zipfile.ZipFile(wheel).namelist())


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_demo_runs_from_a_plain_installation(origin, wheel, tmp_path):
    environment = tmp_path / "environment"
    subprocess.run([*UV, "venv", "--python", sys.executable, environment], check=True)
    package = wheel if origin == "wheel" else f"git+{ROOT.as_uri()}"
    subprocess.run([*UV, "pip", "install", "--python", environment, package], check=True)
    done = subprocess.run([environment / "bin" / "fishcast", "demo"], cwd=tmp_path, capture_output=True, text=True)
    shutil.rmtree(environment)
    assert done.returncode == 0, done.stderr
    assert "Where to fish (simulated)" in done.stdout
