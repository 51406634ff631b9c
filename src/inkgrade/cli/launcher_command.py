"""`inkgrade launcher`: a desktop entry on Linux, or a command file on macOS, that starts the web app."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from inkgrade.errors import InkgradeError

_ICON_PATH = Path(__file__).parents[1] / "web" / "static" / "icon.svg"


def run_launcher_command(
    directory: Annotated[
        Path | None,
        typer.Argument(metavar="FOLDER", help="The directory for exams. Default: Documents/inkgrade."),
    ] = None,
) -> None:
    """Add inkgrade to the applications of Linux or macOS, so that a click opens it in the browser."""
    import platformdirs

    directory = (directory or platformdirs.user_documents_path() / "inkgrade").absolute()
    # -P keeps files in the working directory from shadowing modules.
    command = [sys.executable, "-P", "-m", "inkgrade", "serve", str(directory)]
    if sys.platform == "darwin":
        path, content = Path.home() / "Applications" / "inkgrade.command", format_shell_script(command)
    elif sys.platform == "win32":
        raise InkgradeError("The launcher is for Linux and macOS. On Windows, run: inkgrade serve FOLDER")
    else:
        path = platformdirs.user_data_path() / "applications" / "inkgrade.desktop"
        content = format_desktop_entry(command)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, "utf-8")
        path.chmod(0o755)
    except OSError as error:
        raise InkgradeError(f"Cannot write {path}: {error.strerror}.") from error
    print(path)
    print(f"Open inkgrade from your applications. It keeps your exams in {directory}.", file=sys.stderr)


def format_shell_script(command: Sequence[str]) -> str:
    return f"#!/bin/sh\nexec {shlex.join(command)}\n"


def format_desktop_entry(command: Sequence[str]) -> str:
    """The terminal window shows errors, and closing it stops the server."""
    arguments = (
        '"' + re.sub(r'["`$\\]', r"\\\g<0>", argument).replace("%", "%%") + '"' for argument in command
    )
    fields = {
        "Type": "Application",
        "Name": "inkgrade",
        "Comment": "Mark handwritten exams",
        "Exec": " ".join(arguments),
        "Icon": str(_ICON_PATH),
        "Terminal": "true",
        "Categories": "Education;",
    }
    # A value's own escapes apply on top of the quoting of Exec.
    lines = (f"{key}={value}".replace("\\", "\\\\").replace("\n", "\\n") for key, value in fields.items())
    return "\n".join(["[Desktop Entry]", *lines, ""])
