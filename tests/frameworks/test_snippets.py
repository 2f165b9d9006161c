"""The manual's snippets, each beside a lone copy of its adapter."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from scripted_model import cut, write

PROJECT = Path(__file__).parents[2]
PAGE = (PROJECT / "docs" / "frameworks.md").read_text(encoding="utf-8")
SNIPPETS = re.findall(r"<!-- needs: (\S+) -->\n```python\n(.*?)```", PAGE, re.DOTALL)
ADAPTED = [snippet for snippet in SNIPPETS if snippet[0] != "deepagents"]  # See test_own_tools.py.
ADAPTERS = [*PROJECT.glob("adapters/*.py"), *PROJECT.glob("contrib/*_tool.py")]
REPORT = "# Report\n\nAll is well.\n"


def test_every_adapter_has_a_snippet():
    assert len(SNIPPETS) == PAGE.count("```python")
    assert [path.name for path in ADAPTERS if f"from {path.stem} import" not in PAGE] == []


@pytest.mark.parametrize(("extra", "code"), ADAPTED, ids=[extra for extra, _ in ADAPTED])
def test_a_snippet_delivers(extra, code, model, tmp_path, monkeypatch):
    (adapter,) = (path for path in ADAPTERS if f"from {path.stem} import" in code)
    shutil.copy(adapter, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, adapter.stem, raising=False)
    good = write("report.md", REPORT)
    half = [] if extra == "openai-agents" else [cut(good, " well")]
    model.will(write("final.md", REPORT), *half, "Done.", good)
    exec(code, {})
    files = {path.name: path.read_text(encoding="utf-8") for path in tmp_path.glob("workspace/*")}
    assert files == {"report.md": REPORT}
