"""`inkgrade.train`: train a model on a user's data set, or run the recipe of a shipped model."""

import inspect
import logging
import math
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from inkgrade.common.progress import ProgressCallback, ignore_progress
from inkgrade.errors import InkgradeError
from inkgrade.models.card import GLYPH_NETWORKS, record_accuracy
from inkgrade.reading.options import ReadOptions
from inkgrade.reading.page import clear_model_caches
from inkgrade.training.data.labelled.dataset import load_dataset
from inkgrade.training.data.labelled.duplicates import compute_digest
from inkgrade.training.data.labelled.items import DatasetFault, LabelledImage
from inkgrade.training.data.labelled.splits import get_writers, split_for_training
from inkgrade.training.evaluation.evaluate import evaluate_items
from inkgrade.training.extras import require_extra
from inkgrade.training.record import TrainingRecord, read_record, write_record
from inkgrade.training.tasks.job import GLYPH_PRESETS, FitResult, TrainingJob

logger = logging.getLogger(__name__)

# --arch -> (required extra, fit function in `inkgrade.training.tasks`). Each is imported on demand.
ARCHITECTURES = {
    "line": ("train", "line:fit_line_network"),
    "quad-lstm": ("train", "line:fit_quad_lstm"),
    "visual-bert": ("visual-bert", "visual_bert:fit_visual_bert"),
    "classical": ("learn", "classical:fit_classical_model"),
    **dict.fromkeys(GLYPH_NETWORKS, ("train", "glyph:fit_glyph_network")),
    "yafnet": ("train", "script:fit_yafnet"),
}
_MAX_VALIDATION_IMAGES = 2000
_MAX_USABLE_CER = 0.5


@dataclass(frozen=True)
class TrainingResult:
    """A shipped model's recipe sets only `model`. Its validation metrics are on the model's card."""

    model: Path | None  # None if fine-tuning did not lower the CER
    held_out: int = 0  # the number of validation images
    measures: dict[str, float] = field(default_factory=dict)
    before: dict[str, float] = field(default_factory=dict)  # the metrics of the `start` model
    faults: list[DatasetFault] = field(default_factory=list)


def train(
    dataset: str | PathLike[str],
    out: str | PathLike[str],
    *,
    arch: str | None = None,
    credit: str | None = None,
    progress: ProgressCallback = ignore_progress,
    **settings: Any,
) -> TrainingResult:
    """Train a model into the new directory `out`. Repeating an interrupted call resumes the run.

    `arch` defaults to "line". `settings` are named after the command's flags. Unusable images are logged as
    warnings before training starts, skipped, and listed in the result's `faults`.

    With `recipe=NAME, assets=DIRECTORY` and no `arch`, it trains the shipped model NAME from the public data
    sets in `dataset`.
    """
    output_directory = Path(out)
    _validate_output_directory(output_directory)
    minutes = settings.get("minutes")
    if minutes is not None and not 0 < minutes < math.inf:
        raise InkgradeError(f"--minutes must be above zero, got {minutes:g}.")
    if arch is None and settings.get("recipe") not in (None, *GLYPH_PRESETS):
        if credit:
            raise InkgradeError(f"--recipe {settings['recipe']} takes no --credit.")
        return _train_recipe(Path(dataset), output_directory, progress, **settings)
    return _train_architecture(Path(dataset), output_directory, arch or "line", credit, progress, settings)


def _train_recipe(
    data_directory: Path,
    output_directory: Path,
    progress: ProgressCallback,
    *,
    recipe: str,
    assets: str | PathLike[str] | None = None,
    runs: str | PathLike[str] = "runs",
    threads: int | None = None,
    **settings: Any,
) -> TrainingResult:
    with require_extra("train", f"--recipe {recipe}"):
        from inkgrade.training.recipes.run import prepare_recipe_run
        from inkgrade.training.recipes.table import RECIPES
    if recipe not in RECIPES:
        raise InkgradeError(f"There is no recipe {recipe!r}. Choose from {', '.join(RECIPES)}.")
    _validate_settings(RECIPES[recipe], settings, f"--recipe {recipe}")
    if assets is None:
        raise InkgradeError(f"--recipe {recipe} needs ASSETS, the output of gather-training-assets.sh.")
    run = prepare_recipe_run(recipe, data_directory, Path(assets), Path(runs), threads, settings, progress)
    RECIPES[recipe](run, **settings)
    _move_model(run.model_directory, output_directory)
    return TrainingResult(output_directory)


def _train_architecture(
    dataset_path: Path,
    output_directory: Path,
    architecture: str,
    credit: str | None,
    progress: ProgressCallback,
    settings: dict[str, Any],
) -> TrainingResult:
    fit_model = _import_fit_function(architecture)
    _validate_settings(fit_model, settings, f"--arch {architecture}")

    dataset = load_dataset(dataset_path, progress)
    training, validation = split_for_training(dataset)
    validation = validation[:: math.ceil(len(validation) / _MAX_VALIDATION_IMAGES)]
    logger.info("%d training images and %d validation images.", len(training), len(validation))
    # A card may be shared, so its command holds base names and no local paths.
    flags = "".join(f" --{name} {Path(str(value)).name}" for name, value in settings.items())
    job = TrainingJob(
        architecture=architecture,
        dataset=dataset,
        training=training,
        validation=validation,
        run_directory=Path(f"{output_directory.resolve()}.training"),
        command=f"inkgrade train {dataset.name} --arch {architecture}{flags} -o MODEL",
        credit=credit or f"{dataset.name}: no terms given",
        progress=progress,
    )
    fit = fit_model(job, **settings)

    faulty_names = {fault.name for fault in dataset.faults}
    held_out = [item for item in validation if item.name not in faulty_names]
    metrics = _evaluate_model(job.model_directory, held_out, fit.unit, progress)
    baseline = _evaluate_model(fit.base_directory, held_out, fit.unit, progress) if fit.base_directory else {}
    is_accepted = not baseline or metrics["CER"] < baseline["CER"]
    if is_accepted:
        if metrics.get("CER", 0) > _MAX_USABLE_CER:
            logger.warning("The CER is %.0f%%. Use more --minutes or data, or --start.", 100 * metrics["CER"])
        if baseline and len(get_writers(training)) < 2:
            logger.warning(
                "A model fine-tuned on one writer may read others worse. Evaluate it on them first."
            )
        accuracy = {f"{name} on held-out images": value for name, value in metrics.items()}
        record_accuracy(job.model_directory, accuracy)
        write_record(_build_record(job, fit), job.model_directory)
        _move_model(job.model_directory, output_directory)
    shutil.rmtree(job.run_directory)
    model = output_directory if is_accepted else None
    return TrainingResult(model, len(held_out), metrics, baseline, dataset.faults)


def _import_fit_function(architecture: str) -> Callable[..., FitResult]:
    if architecture not in ARCHITECTURES:
        choices = ", ".join(ARCHITECTURES)
        raise InkgradeError(f"There is no architecture {architecture!r}. Choose from {choices}.")
    extra_name, function_name = ARCHITECTURES[architecture]
    with require_extra(extra_name, f"--arch {architecture}"):
        fit_model: Callable[..., FitResult] = resolve_name(f"inkgrade.training.tasks.{function_name}")
    return fit_model


def _validate_settings(function: Callable[..., object], names: Iterable[str], selection: str) -> None:
    """Refuse any of `names` that is not a parameter of `function`, which the flag `selection` chose."""
    if unsupported := set(names) - inspect.signature(function).parameters.keys():
        name = min(unsupported)
        raise InkgradeError(f"{selection} takes no {'ASSETS' if name == 'assets' else f'--{name}'}.")


def _validate_output_directory(directory: Path) -> None:
    is_occupied = directory.exists() and (directory.is_file() or any(directory.iterdir()))
    if is_occupied or directory.resolve() == Path.cwd():
        raise InkgradeError(f"{directory} is in use. Give -o a new directory.")


def _move_model(model_directory: Path, output_directory: Path) -> None:
    _validate_output_directory(output_directory)  # again, because it may have been filled during training
    if output_directory.exists():
        output_directory.rmdir()
    output_directory.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(model_directory, output_directory)


def _evaluate_model(
    model_directory: Path, items: Sequence[LabelledImage], unit: str, progress: ProgressCallback
) -> dict[str, float]:
    try:
        return evaluate_items(items, ReadOptions(model=model_directory, unit=unit), progress)[1]
    finally:
        clear_model_caches()  # they are keyed by directory, and this one is about to be moved or deleted


def _build_record(job: TrainingJob, fit: FitResult) -> TrainingRecord:
    """A fine-tuned model inherits the record of its base model."""
    base = read_record(fit.base_directory) if fit.base_directory else TrainingRecord()
    fingerprints = job.dataset.fingerprints
    return TrainingRecord(
        sorted({*base.training_digests, *(fingerprints[item].digest for item in job.training)}),
        sorted({*base.validation_digests, *(fingerprints[item].digest for item in job.validation)}),
        sorted(
            {*base.writer_digests, *(compute_digest(writer.encode()) for writer in get_writers(job.training))}
        ),
        fit.curves,
    )
