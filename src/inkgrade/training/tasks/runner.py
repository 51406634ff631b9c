"""Run a `TrainingTask` with progress reports and a validation history that survives interruption."""

import json
import logging
from pathlib import Path

from inkgrade.common.progress import ProgressCallback
from inkgrade.training.device import get_device
from inkgrade.training.loop import Network, TrainingTask, train_network
from inkgrade.training.record import LearningCurves

logger = logging.getLogger(__name__)

_HISTORY_FILE = "history.json"


def run_task(
    task: TrainingTask[Network], run_directory: Path, minutes: float, progress: ProgressCallback
) -> Network:
    history = _read_history(run_directory)
    stage = "Training, in steps" if task.fixed_steps else "Training, in seconds"
    total = task.fixed_steps or 60 * minutes

    def report_progress(completed_fraction: float) -> None:
        progress(stage, int(completed_fraction * total), int(total))

    def record_validation(elapsed_minutes: float, loss: float, error_rates: dict[str, float]) -> None:
        history.append([round(elapsed_minutes, 2), round(loss, 4), *error_rates.values()])
        (run_directory / _HISTORY_FILE).write_text(json.dumps(history))

    logger.info("Training on the %s. Stop at any time: the same command resumes.", get_device().type.upper())
    return train_network(task, run_directory, minutes, report_progress, record_validation)


def read_learning_curves(run_directory: Path, metric_name: str) -> LearningCurves:
    """`metric_name` describes the error rate of a task that has one validation set."""
    history = _read_history(run_directory)
    return {
        "Training loss, by minutes": [[minutes, loss] for minutes, loss, _ in history],
        f"{metric_name}, by minutes": [[minutes, error_rate] for minutes, _, error_rate in history],
    }


def _read_history(run_directory: Path) -> list[list[float]]:
    """Return one row per validation: minutes, training loss, and the error rate of each set."""
    path = run_directory / _HISTORY_FILE
    history: list[list[float]] = json.loads(path.read_bytes()) if path.exists() else []
    return history
