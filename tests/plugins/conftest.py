import sys
import textwrap

import pytest
from typer.testing import CliRunner

from trimtab.cli.main import app
from trimtab.plugin import registry

HEADER = "from trimtab import Component, hookimpl\n"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Make a distribution with one plugin module look installed."""
    site, modules = tmp_path / "site", []
    site.mkdir()
    monkeypatch.syspath_prepend(site)

    def write(distribution, source, entry="plugin"):
        module = distribution.replace("-", "_")
        modules.append(module)
        (site / f"{module}.py").write_text(HEADER + textwrap.dedent(source))
        info = site / f"{module}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {distribution}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[trimtab]\n{entry} = {module}\n")
        monkeypatch.syspath_prepend(site)  # for its clearing of the import caches
        registry._installed.cache_clear()

    yield write
    registry._installed.cache_clear()
    for module in modules:
        sys.modules.pop(module, None)


@pytest.fixture
def cli(monkeypatch):
    """Run a command in this process. A TrimtabError is raised, as `main` would catch it."""
    monkeypatch.setenv("COLUMNS", "200")

    def invoke(*words):
        arguments = [str(word) for word in words]
        return CliRunner().invoke(app, arguments, obj={"debug": False}, catch_exceptions=False)

    return invoke


@pytest.fixture(autouse=True)
def import_path(monkeypatch):
    """Local plugins add their folder to it."""
    monkeypatch.setattr(sys, "path", list(sys.path))
