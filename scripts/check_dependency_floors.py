"""Run the tests with every direct dependency at the oldest version that pyproject.toml allows.

    .venv/bin/python scripts/check_dependency_floors.py DIRECTORY [PYTEST_ARGUMENT...]

The old versions are installed in DIRECTORY, which goes first on PYTHONPATH, so the current environment is
unchanged and supplies the test tools. Use the oldest supported Python: newer ones have no wheels for them.
"""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
EXTRAS = ("cluster", "learn", "synthesis")  # those of the `test` extra


def list_floor_requirements() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extra_requirements = [item for extra in EXTRAS for item in project["optional-dependencies"][extra]]
    return sorted({item.replace(">=", "==") for item in project["dependencies"] + extra_requirements})


def install_floors(directory: Path) -> None:
    """Do nothing if `directory` already holds the current floors."""
    requirements_path, requirements = directory / "floors.txt", list_floor_requirements()
    if requirements_path.exists() and requirements_path.read_text().splitlines() == requirements:
        return
    if directory.exists() and any(directory.iterdir()):
        sys.exit(f"{directory} holds other files or other versions. Give a new directory.")
    options = ["--quiet", "--no-compile", "--only-binary", ":all:", "--target", str(directory)]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, *requirements], check=True)
    requirements_path.write_text("\n".join(requirements))


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    directory = Path(sys.argv[1]).resolve()
    install_floors(directory)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT / "src"), str(directory)])}
    return subprocess.call([sys.executable, "-m", "pytest", *sys.argv[2:]], cwd=ROOT, env=environment)


if __name__ == "__main__":
    sys.exit(main())
