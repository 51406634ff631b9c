"""`inkgrade train`."""

import logging
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from inkgrade.cli.model_reports import DATASET_HELP, print_metrics, raise_for_faults
from inkgrade.cli.progress import show_progress_bar


def run_train_command(
    dataset: Annotated[
        Path,
        typer.Argument(metavar="DATASET", help=f"{DATASET_HELP} For a shipped model: the public data sets."),
    ],
    output_directory: Annotated[
        Path, typer.Option("-o", "--out", metavar="MODEL", help="A new directory for the model.")
    ],
    assets_directory: Annotated[
        Path | None, typer.Argument(metavar="ASSETS", help="For a shipped model: fonts and WordNet.")
    ] = None,
    architecture: Annotated[
        Literal["line", "quad-lstm", "visual-bert", "classical", "cnn", "lenet", "deep-cnn", "yafnet"] | None,
        typer.Option(
            "--arch",
            help="line (the default) and quad-lstm read words and lines; visual-bert learns their errors. "
            "classical, cnn, lenet and deep-cnn read single characters. yafnet identifies scripts.",
        ),
    ] = None,
    recipe: Annotated[
        str | None,
        typer.Option(
            "--recipe",
            metavar="NAME",
            help="Without --arch: a shipped model, such as telugu, english-glyphs, scripts or scorer. "
            "With cnn, lenet or deep-cnn: better (the default) or paper.",
        ),
    ] = None,
    credit: Annotated[
        str | None, typer.Option("--credit", help="The data set's authors and terms, for the model's card.")
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(
            "--start", metavar="te|en|ps|MODEL", help="line, visual-bert, recipes: the model to start from."
        ),
    ] = None,
    minutes: Annotated[
        float | None,
        typer.Option(
            "--minutes",
            help="Total training time. Default: 60 for a new recognizer, 15 for yafnet, or else 5. "
            "Each recipe has its own default.",
        ),
    ] = None,
    thread_count: Annotated[
        int | None, typer.Option("--threads", min=1, help="Default: one per core, up to 8.")
    ] = None,
    runs_directory: Annotated[
        Path | None, typer.Option("--runs", help="Recipes: the directory for checkpoints. Default: runs.")
    ] = None,
    backbones: Annotated[
        Literal["compact", "full"] | None,
        typer.Option(
            "--backbones", help="quad-lstm: default compact. full downloads ResNet101 and InceptionV3."
        ),
    ] = None,
    classifier: Annotated[
        Literal["svm", "logistic", "knn"] | None, typer.Option("--classifier", help="classical: default svm.")
    ] = None,
    reduction: Annotated[
        Literal["pca", "lda", "none"] | None, typer.Option("--reduce", help="classical: default pca.")
    ] = None,
    cluster_count: Annotated[
        int | None, typer.Option("--clusters", min=0, help="classical: default three per class; 0 for none.")
    ] = None,
    lexicon_path: Annotated[
        Path | None, typer.Option("--lexicon", help="classical: a word list for spelling correction.")
    ] = None,
) -> None:
    """Train a model on labelled images, fine-tune a recognizer, or retrain a shipped model."""
    from inkgrade.training.train import train

    options: dict[str, Any] = {
        "assets": assets_directory,
        "runs": runs_directory,
        "start": start,
        "minutes": minutes,
        "threads": thread_count,
        "backbones": backbones,
        "recipe": recipe,
        "classifier": classifier,
        "reduce": reduction,
        "clusters": cluster_count,
        "lexicon": lexicon_path,
    }
    settings = {name: value for name, value in options.items() if value is not None}
    # `logging.lastResort` looks up sys.stderr on each call, so it follows the progress bars' redirection.
    for log_filter in (logging.getLogger("inkgrade"), logging.lastResort or logging.NullHandler()):
        log_filter.setLevel(logging.INFO)
    with show_progress_bar() as progress:
        result = train(
            dataset, output_directory, arch=architecture, credit=credit, progress=progress, **settings
        )
    for title, metrics in (("The starting model", result.before), ("The new model", result.measures)):
        if metrics:
            print(f"{title}, on {result.held_out:,} held-out images:")
            print_metrics(metrics)
    print(result.model or "No model was written: the new one is no better than the starting model.")
    raise_for_faults(result.faults)
