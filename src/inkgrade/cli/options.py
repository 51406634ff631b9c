"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

InputsArgument = Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Files, directories or ZIPs.")]
LanguageOption = Annotated[
    Literal["te", "en", "ps"] | None,
    typer.Option("--lang", help="Telugu, English or Pashto. Default: detected."),
]
ModelOption = Annotated[
    Path | None, typer.Option("--model", help="A model directory to use instead of the shipped recognizers.")
]
GlyphCategoryOption = Annotated[
    Literal["letters", "digits"] | None,
    typer.Option("--only", help="With --as glyph: restrict the result to this category."),
]
WorkersOption = Annotated[
    int | None,
    typer.Option("--workers", min=1, help="Number of processes that read pages. Default: one per core."),
]
