import os
import signal

import pytest
from hypothesis import settings

from tests.repositories import GIT_ENVIRONMENT, Repository
from tests.residents import end_resident

# A shell starts a background job with SIGINT ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, tmp_path_factory, monkeypatch):
    """Every test has its own Lodemap home, and works without the resident unless it asks for it."""
    monkeypatch.setenv("LODEMAP_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LODEMAP_RESIDENT", "0")
    # The coding agents' settings and transcripts are the test's own too.
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "DSH_HOME", "CLAUDE_PID", "LODEMAP_DATABASE_URL"):
        monkeypatch.delenv(name, raising=False)
    for name in ("GEMINI_CLI_HOME", "QWEN_HOME", "QWEN_RUNTIME_DIR", "COPILOT_HOME", "CLAUDE_PLUGIN_ROOT"):
        monkeypatch.delenv(name, raising=False)
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "APPDATA", "LOCALAPPDATA"):
        monkeypatch.delenv(name, raising=False)
    for name in ("URL", "TOKEN", "PROJECT", "ROOT"):
        monkeypatch.delenv(f"LODEMAP_{name}", raising=False)
    monkeypatch.setenv("USERPROFILE" if os.name == "nt" else "HOME", str(tmp_path_factory.mktemp("user")))
    for name, value in GIT_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    return tmp_path / "home"


@pytest.fixture
def repository(tmp_path):
    def make(fixture="", name="shop", *, git=True):
        return Repository(tmp_path / name, fixture, git=git)

    return make


@pytest.fixture
def resident(home, monkeypatch):
    """Real `lodemap` processes go through a resident, which is ended after the test."""
    monkeypatch.setenv("LODEMAP_RESIDENT", "1")
    monkeypatch.setenv("LODEMAP_IDLE_SECONDS", "120")
    yield
    end_resident(home)


@pytest.fixture(scope="session")
def cluster():
    from tests.postgres import Cluster, programs

    if not programs():
        pytest.skip("PostgreSQL is not installed; .ci/postgres installs it")
    with Cluster() as started:
        yield started


@pytest.fixture
def database(home, cluster, monkeypatch):
    """The address of an empty PostgreSQL database, in which the test's home keeps its log."""
    monkeypatch.setenv("LODEMAP_DATABASE_URL", url := cluster.new_database())
    return url


@pytest.fixture(params=["sqlite", "postgres"])
def store(request):
    """Runs a test on each kind of log."""
    if request.param == "postgres":
        request.getfixturevalue("database")
    return request.param
