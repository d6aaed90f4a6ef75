"""The `tollgate` command that the package ships."""

from importlib import metadata
from pathlib import Path

from . import _native


def binary_path() -> Path:
    """The path of the `tollgate` command that was installed with this package, whatever is on `PATH`."""
    for file in metadata.files("tollgate-policy") or ():
        if file.name == "tollgate":
            return Path(file.locate()).resolve(strict=True)
    raise FileNotFoundError("the `tollgate` command was not installed with tollgate-policy")


def probe_confinement() -> None:
    """Raises `ConfineError`, with the reason, if commands cannot be confined on this machine."""
    _native.probe(binary_path())
