"""A name is refuted only when the package says that it is absent."""

import sys

import pytest

from vac.claims import verify
from vac.claims.code import lookup
from vac.claims.finding import Undecided

PACKAGE = """
import dataclasses, functools
__version__ = "1.2"

def __getattr__(name):
    if name == "lazy":
        return len
    if name == "needs_extra":
        import not_installed_here
    if name == "buggy":
        return functools.no_such_thing
    raise AttributeError(name)

def renamed(old, new):
    def decorate(function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            if old in kwargs:
                kwargs[new] = kwargs.pop(old)
            return function(*args, **kwargs)
        return wrapper
    return decorate

@renamed("colour", "color")
def paint(color): ...

@dataclasses.dataclass
class Row:
    key: str

class Client:
    def __init__(self):
        self.status = 200
    @property
    def url(self): ...

class Anything:
    def __getattr__(self, name):
        return self

anything = Anything()
"""


@pytest.fixture
def installed(tmp_path, monkeypatch):
    files = {
        "__init__": PACKAGE,
        "sub": "def inner(a): ...",
        "broken": "import not_installed_here",
        "quits": "raise SystemExit",
        "__main__": "raise AssertionError",
    }
    (tmp_path / "vac_sample").mkdir()
    for name, text in files.items():
        (tmp_path / "vac_sample" / f"{name}.py").write_text(text, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for name in [name for name in sys.modules if name.startswith("vac_sample")]:
        del sys.modules[name]


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("os.path.join", True),
        ("str.removeprefix", True),
        ("xml.etree.ElementTree.parse source", True),
        ("unittest.main.MAIN_EXAMPLES", True),
        ("json.dumps indent sort_keys", True),
        ("vac_sample.lazy", True),
        ("vac_sample.sub.inner a", True),
        ("vac_sample.Row.key", True),
        ("vac_sample.paint color", True),
        ("json.parse", False),
        ("os.path.joinn", False),
        ("pathlib.Path.read_txt", False),
        ("shutil.copy overwrite", False),
        ("math.pi x", False),
        ("vac_sample.absent.inner", False),
        ("vac_sample.paint shade", False),
        ("vac_sample.Client.state", False),
        ("not_installed_here.get", None),
        ("json.dumps pretty", None),
        ("max key", None),
        ("vac_sample.broken.x", None),
        ("vac_sample.quits", None),
        ("vac_sample.__main__", None),
        ("vac_sample.needs_extra", None),
        ("vac_sample.buggy", None),
        ("vac_sample.paint colour", None),
        ("vac_sample.Client.status", None),
        ("vac_sample.Client.url.host", None),
        ("vac_sample.Row.key.upper", None),
        ("vac_sample.anything.at_all", None),
    ],
)
def test_lookup(installed, claim, holds):
    name, *parameters = claim.split()
    if holds is None:
        with pytest.raises(Undecided):
            lookup.answer(name, parameters)
    else:
        assert lookup.answer(name, parameters).holds is holds


def check(folder, **fields):
    return verify({"kind": "python_api", **fields}, folder, allow_exec=True).results[0]


def test_a_refutation_gives_the_nearest_names_from_a_child(installed, tmp_path):
    result = check(tmp_path, name="vac_sample.subb")
    assert (result.verdict, result.evidence["nearest"][0]) == ("REFUTED", "vac_sample.sub")
    assert "vac_sample 1.2" in result.detail
    assert "vac_sample" not in sys.modules


def test_the_working_directory_is_not_installed(installed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "no package vac_sample is installed" in check(tmp_path, name="vac_sample.sub").detail


@pytest.mark.parametrize(
    "fields",
    [{"name": "json.dumps()"}, {"name": "a..b"}, {"name": "json.dumps", "parameters": ["a=1"]}],
)
def test_what_is_no_name_is_never_run(tmp_path, fields):
    result = check(tmp_path, **fields)
    assert (result.verdict, result.evidence) == ("INCONCLUSIVE", {})
