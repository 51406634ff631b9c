"""Install inkgrade in .venv and run `python run.py example`, `python run.py test` or any other command."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install_package(extras: str) -> None:
    """Install with `extras` if pyproject.toml has changed since the last time, so later runs work offline."""
    pyproject = (ROOT / "pyproject.toml").read_bytes()
    stamp_file = ENVIRONMENT / f"installed{extras}.toml"
    if stamp_file.exists() and stamp_file.read_bytes() == pyproject:
        return
    print("Installing inkgrade into .venv ...", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--editable", f".{extras}"], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The install failed. Check the network, delete .venv and try again.")
    stamp_file.write_bytes(pyproject)


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["test"]:
        install_package("[test]")
        return subprocess.call([str(PYTHON), "-m", "pytest", *arguments[1:]], cwd=ROOT)
    if arguments[:1] == ["example"]:
        example = ROOT / "examples" / "telugu"
        inputs = [str(example / "key.csv"), str(example / "booklets")]
        arguments = ["grade", *inputs, "-o", "example-exam", *arguments[1:]]
    install_package("")
    return subprocess.call([str(PYTHON), "-m", "inkgrade", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
