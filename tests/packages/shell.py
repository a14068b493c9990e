"""Runs commands as a user would."""

import os
import subprocess
from pathlib import Path


def run(*command: str | Path, cwd: Path | None = None, **variables: str | Path) -> str:
    """The standard output of a command that must succeed. It inherits no setting of FerroCL's or of a loader's."""
    inherited = {name: text for name, text in os.environ.items() if not name.startswith(("FERROCL_", "OCL_ICD_"))}
    return subprocess.run(
        command, cwd=cwd, env=inherited | variables, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def as_root(*command: str | Path) -> str:
    return run(*command) if os.geteuid() == 0 else run("sudo", *command)
