import os
import socket

import pytest
from scripted_model import ScriptedModel

# Set before any framework is imported: several read these once.
os.environ.update(
    ANONYMIZED_TELEMETRY="false",
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_DISABLE_TRACKING="true",
    CREWAI_DISABLE_VERSION_CHECK="true",
    CREWAI_TESTING="true",
    CREWAI_TRACING_ENABLED="false",
    DO_NOT_TRACK="1",
    LANGCHAIN_TRACING_V2="false",
    LANGSMITH_TRACING="false",
    LITELLM_LOCAL_MODEL_COST_MAP="true",
    NO_PROXY="127.0.0.1",
    OPENAI_AGENTS_DISABLE_TRACING="true",
    OTEL_SDK_DISABLED="true",
)


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """Stop, before it is made, any look-up of a host other than the scripted model's."""
    asked, look_up = [], socket.getaddrinfo

    def guarded(host, *args, **kwargs):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            asked.append(host)
            raise socket.gaierror(f"the tests do not reach {host}")
        return look_up(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    yield
    assert not asked


@pytest.fixture
def model(monkeypatch, tmp_path):
    """The scripted model, which every provider's client then finds by its environment."""
    with ScriptedModel() as server:
        for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE"):
            monkeypatch.setenv(name, f"{server.url}/v1")
        for name in ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL"):
            monkeypatch.setenv(name, server.url)
        for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
            monkeypatch.setenv(name, "unused")
        monkeypatch.setenv("CREWAI_STORAGE_DIR", str(tmp_path / "crewai"))
        yield server
