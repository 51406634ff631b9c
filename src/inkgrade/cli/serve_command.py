"""`inkgrade serve`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from inkgrade.cli.options import WorkersOption


def run_serve_command(
    directory: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="One exam, or a directory that contains exams.")
    ] = Path(),
    port: Annotated[
        int | None,
        typer.Option("--port", min=0, max=65535, help="Default: 8765, or a free port if that one is in use."),
    ] = None,
    host: Annotated[
        str, typer.Option("--host", help="0.0.0.0 accepts other machines and phones, and requires sign-in.")
    ] = "127.0.0.1",
    allowed_hosts: Annotated[
        list[str] | None,
        typer.Option("--allow-host", metavar="NAME", help="Another host name to accept, such as a proxy's."),
    ] = None,
    phone_host: Annotated[
        str | None,
        typer.Option(
            "--phone-host",
            metavar="ADDRESS",
            help="The IPv4 address for phones. Default: the local network's.",
        ),
    ] = None,
    grader_name: Annotated[
        str, typer.Option("--marker", help="The grader's name in the history, when nobody signs in.")
    ] = "",
    model_directories: Annotated[
        list[Path] | None,
        typer.Option("--model", help="A model directory to offer besides the shipped ones."),
    ] = None,
    worker_count: WorkersOption = None,
    open_browser: Annotated[
        bool, typer.Option("--browser/--no-browser", help="Open the app when run from a desktop terminal.")
    ] = True,
    grader_to_add: Annotated[
        str | None,
        typer.Option(
            "--add-marker", metavar="NAME", help="Ask for this grader's password, store it and exit."
        ),
    ] = None,
    grader_to_remove: Annotated[
        str | None, typer.Option("--remove-marker", metavar="NAME", help="Remove this grader and exit.")
    ] = None,
) -> None:
    """Set up, review and export exams in a web browser."""
    from inkgrade.web.accounts import AccountStore

    if grader_to_add is not None:
        password = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
        AccountStore(directory).add_grader(grader_to_add, password)
        print(f"{grader_to_add} can now sign in.", file=sys.stderr)
    elif grader_to_remove is not None:
        AccountStore(directory).remove_grader(grader_to_remove)
    else:
        from inkgrade.web.server import run_server

        run_server(
            directory,
            host=host,
            port=port,
            allowed_hosts=allowed_hosts or (),
            grader_name=grader_name,
            model_directories=model_directories or (),
            worker_count=worker_count,
            open_browser=open_browser,
            phone_host=phone_host,
        )
