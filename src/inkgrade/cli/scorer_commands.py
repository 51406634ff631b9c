"""The text scorer's options, and `inkgrade tune-bert`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from inkgrade.cli.progress import show_progress_bar
from inkgrade.errors import InkgradeError

_DEFAULT_BERT_MODEL = "sentence-transformers/LaBSE"

SimilarityOption = Annotated[
    Literal["words", "bert", "visual-bert"] | None,
    typer.Option(
        "--similarity",
        help="'bert' adds a BERT model's similarity to the scorer's features, and 'visual-bert' uses the "
        "word images to allow for recognition errors. The exam stores this setting.",
    ),
]
BertModelOption = Annotated[
    str | None,
    typer.Option(
        "--bert-model",
        metavar="NAME|DIRECTORY",
        help=f"The model for 'bert'. Default: {_DEFAULT_BERT_MODEL}.",
    ),
]


def resolve_bert_model(similarity: str | None, model: str | None) -> str | None:
    """Return a BERT model's name or absolute path, "" for no BERT, or None to keep the exam's setting."""
    if similarity in ("words", "visual-bert"):
        if model:
            raise typer.BadParameter("it applies only to --similarity bert.", param_hint="--bert-model")
        return ""
    if model and Path(model).is_dir():
        return str(Path(model).resolve())
    return model or (_DEFAULT_BERT_MODEL if similarity else None)


def run_tune_bert_command(
    pairs_path: Annotated[
        Path,
        typer.Argument(metavar="PAIRS", exists=True, help="CSV, XLSX or JSON Lines with a, b and score."),
    ],
    output_directory: Annotated[
        Path, typer.Option("-o", "--out", metavar="DIRECTORY", help="The new model's directory.")
    ],
    text_path: Annotated[
        Path | None,
        typer.Option("--text", exists=True, help="UTF-8 sentences, one a line, to train on with misreads."),
    ] = None,
    base_model: Annotated[
        str, typer.Option("--start", metavar="NAME|DIRECTORY", help="The model to start from.")
    ] = _DEFAULT_BERT_MODEL,
    epoch_count: Annotated[int, typer.Option("--epochs", min=1, help="Passes over the pairs.")] = 1,
    layer_count: Annotated[
        int, typer.Option("--layers", min=1, help="The number of top layers to train.")
    ] = 4,
) -> None:
    """Fine-tune the model that --similarity bert uses."""
    from inkgrade.common.text_lists import read_lines
    from inkgrade.training.extras import require_extra
    from inkgrade.training.scorer.pairs import read_pairs

    pairs = read_pairs(pairs_path)
    if output_directory.exists() and any(output_directory.iterdir()):
        raise InkgradeError(f"{output_directory} is not empty. Give -o a new directory.")
    lines = read_lines(text_path) if text_path else []
    sentences = list(dict.fromkeys(line.strip() for line in lines if line.strip()))
    with require_extra("bert", "Fine-tuning"):
        from inkgrade.training.scorer.bert_fine_tuning import fine_tune_bert
    with show_progress_bar() as progress:
        fine_tune_bert(base_model, pairs, sentences, output_directory, epoch_count, layer_count, progress)
    print(output_directory)
