import re

import pytest
from agent_model import AgentModel
from programs import REPOSITORY, Claude, Codex, Gemini, why_not_here

PROGRAMS = {kind.name: kind for kind in (Claude, Codex, Gemini)}


@pytest.fixture(params=PROGRAMS)
def program(request, tmp_path):
    """A program with no hook, in an empty repository."""
    if reason := why_not_here():
        pytest.skip(reason)
    with AgentModel() as model:
        yield PROGRAMS[request.param](tmp_path, model)


@pytest.fixture
def plugged(program):
    """The same, after the commands that the manual gives for installing its plugin."""
    manual = (REPOSITORY / "docs/hooks.md").read_text(encoding="utf-8")
    lines = re.findall(rf"^{program.name} (?:plugin|extensions) [^#\n]*", manual, re.MULTILINE)
    assert 1 <= len(lines) <= 2
    for line in lines:
        program.call(*line.split(), cwd=REPOSITORY)
    return program
