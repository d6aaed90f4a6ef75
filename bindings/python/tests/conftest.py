import pytest
from world import World


@pytest.fixture(autouse=True)
def world(tmp_path, monkeypatch):
    """Each test starts in a project of its own, in a home folder of its own."""
    world = World(tmp_path)
    monkeypatch.setenv("HOME", str(world.home))
    monkeypatch.chdir(world.project)
    return world
