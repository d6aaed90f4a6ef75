"""The build backend: maturin's, which also puts the `tollgate` command among the wheel's scripts.

`TOLLGATE_BIN` names a binary to ship in place of the one that `cargo ship` builds, and `TOLLGATE_PROFILE`
the Cargo profile of the native module.
"""

import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

import maturin

PACKAGE = Path(__file__).resolve().parents[1]
ROOT = PACKAGE.parents[1]
# maturin looks for this name, and pip installs its `scripts` as they are.
DATA = PACKAGE / "tollgate_policy._native.data"


def cargo(*arguments: str) -> bytes:
    return subprocess.run(["cargo", *arguments], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout


def command() -> Path:
    if given := os.environ.get("TOLLGATE_BIN"):
        # pip starts the backend in another folder than the user's.
        if not os.path.isabs(given) or not os.path.isfile(given):
            raise SystemExit(f"TOLLGATE_BIN must be the absolute path of a file, and is {given}")
        return Path(given)
    cargo("ship")
    metadata = json.loads(cargo("metadata", "--no-deps", "--format-version", "1"))
    return Path(metadata["target_directory"], "release", "tollgate")


def build_wheel(
    wheel_directory: str,
    config_settings: Mapping[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    if not shutil.which("cargo"):
        raise SystemExit("building tollgate-policy needs Rust's `cargo` on PATH; a built wheel does not")
    profile = os.environ.get("TOLLGATE_PROFILE", "release")
    arguments = [*maturin.get_maturin_pep517_args(config_settings), "--profile", profile]
    script = DATA / "scripts" / "tollgate"
    script.parent.mkdir(parents=True, exist_ok=True)
    try:
        shutil.copyfile(command(), script)
        script.chmod(0o755)
        settings = {"maturin.build-args": shlex.join(arguments)}
        return maturin.build_wheel(wheel_directory, settings, metadata_directory)
    finally:
        shutil.rmtree(DATA)


def build_sdist(sdist_directory: str, config_settings: Mapping[str, Any] | None = None) -> NoReturn:
    raise SystemExit("tollgate-policy has no source archive: build the wheel from the repository")
