"""vac as a user gets it: installed somewhere else, from a wheel or from git."""

import json
import re
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
PROBE = """
import importlib.metadata as metadata, json, sys
distribution = metadata.distribution("verifiable-agent-core")
before = set(sys.modules)
import vac
from vac import *
loaded = set(sys.modules) - before
print(json.dumps({
    "foreign": sorted({name.split(".")[0] for name in loaded} - sys.stdlib_module_names),
    "eager": sorted(loaded & {"vac.cli", "vac.claims", "vac.sandbox", "vac.history"}),
    "same version": vac.__version__ == distribution.version,
    "requires": [line for line in distribution.requires if "extra ==" not in line],
    "installed": vac.__file__.startswith(sys.prefix),
}))
"""


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_readme_runs_once_installed(tmp_path, source):
    package = f"git+{PROJECT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, PROJECT)
        package = next(tmp_path.glob("*.whl"))
        names = zipfile.ZipFile(package).namelist()
        assert "vac/py.typed" in names
        assert all(name.startswith(("vac/", "verifiable_agent_core-")) for name in names)
    venv.create(tmp_path / "env", with_pip=True)
    scripts = next((tmp_path / "env").glob("*/activate")).parent
    run(scripts / "python", "-m", "pip", "install", package)

    readme = (PROJECT / "README.md").read_text(encoding="utf-8")
    example = re.search(r"(?s)```python\n(.*?)```", readme)[1]
    assert "[delivery]" in run(scripts / "python", "-c", example, cwd=tmp_path)
    assert "audit" in run(scripts / "vac", "--help", cwd=tmp_path)
    assert json.loads(run(scripts / "python", "-c", PROBE, cwd=tmp_path)) == {
        "foreign": ["vac"],
        "eager": [],
        "same version": True,
        "requires": [],
        "installed": True,
    }
