"""The recipe of the shipped answer extractor."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random

import numpy as np

from inkgrade.extraction.sequence.extractor import run_extractor
from inkgrade.models.card import ARRAYS_FILE, ExtractorCard, write_card
from inkgrade.training.extraction.evaluation import ExtractionOutcome, compare_answers, compute_brier_score
from inkgrade.training.extraction.examples import Example
from inkgrade.training.extraction.fitting import (
    Weights,
    apply_temperature,
    create_weights,
    fit_weights,
)
from inkgrade.training.extraction.real_booklets import FIRST_EXAM, RealBooklet, load_real_booklets
from inkgrade.training.extraction.real_examples import create_real_example
from inkgrade.training.extraction.synthetic_examples import generate_example
from inkgrade.training.extraction.topics import load_topics
from inkgrade.training.recipes import credits
from inkgrade.training.recipes.run import RecipeRun

SYNTHETIC_BOOKLET_COUNT = 6000
PRETRAINING_STEP_COUNT, FINE_TUNING_STEP_COUNT = 6000, 60
_PRETRAINING_LEARNING_RATE, _FINE_TUNING_LEARNING_RATE = 4e-3, 2e-4
_REAL_BOOKLET_RATE, _MAX_FINE_TUNING_ERROR = 0.3, 8.0
_TEMPERATURES = (0.85, 1.0, 1.2, 1.5)

_CREDITS = [
    "Synthetic booklets, with text from SciEntsBank (Dzikovska et al., SemEval-2013 Task 7): CC BY-SA; "
    "Mohler, Bunescu, Mihalcea (ACL 2011): no terms seen; SAF (Filighera et al., ACL 2022): MIT; "
    "Pratham Books: CC BY; NTREX: CC BY-SA 4.0",
    credits.ENGLISH_HANDWRITING[1],
    "Booklets of twelve exams from public GitHub repositories, model-labelled: no terms seen",
]


def train_extractor(run: RecipeRun) -> None:
    """Pretrain on synthetic booklets and fine-tune on real ones. Measure by leaving each real exam out."""
    topics = load_topics(run.data_directory)
    synthetic = []
    for seed in range(SYNTHETIC_BOOKLET_COUNT):
        run.progress("Generating booklets", seed, SYNTHETIC_BOOKLET_COUNT)
        if example := generate_example(seed, topics):
            synthetic.append(example)
    pretrained = _pretrain_network(synthetic, run.run_directory / "pretrained.npz")

    booklets: dict[str, list[RealBooklet]] = defaultdict(list)
    for booklet in load_real_booklets(run.data_directory, run.run_directory / "readings"):
        booklets[booklet.exam].append(booklet)
    real = {exam: list(filter(None, map(create_real_example, group))) for exam, group in booklets.items()}
    held_out_weights: dict[str, Weights] = {}
    for exam in real:
        run.progress("Leaving each exam out", len(held_out_weights), len(real))
        held_out_weights[exam] = _fine_tune(
            pretrained, synthetic, [real[other] for other in real if other != exam]
        )
    outcomes = {
        temperature: _evaluate_held_out(held_out_weights, booklets, temperature)
        for temperature in _TEMPERATURES
    }
    temperature = min(outcomes, key=lambda candidate: compute_brier_score(outcomes[candidate]))
    for exam, weights in held_out_weights.items():
        _save_weights(apply_temperature(weights, temperature), run.run_directory / f"without-{exam}.npz")
    final = apply_temperature(_fine_tune(pretrained, synthetic, list(real.values())), temperature)
    _save_weights(final, run.model_directory / ARRAYS_FILE)
    card = ExtractorCard(
        training_command=run.command, data=_CREDITS, accuracy=_summarize_outcomes(outcomes[temperature])
    )
    write_card(card, run.model_directory)


def _pretrain_network(synthetic: Sequence[Example], checkpoint_path: Path) -> Weights:
    if not checkpoint_path.exists():
        weights = fit_weights(
            create_weights(0),
            lambda random: random.choice(synthetic),
            PRETRAINING_STEP_COUNT,
            _PRETRAINING_LEARNING_RATE,
        )
        _save_weights(weights, checkpoint_path)
    with np.load(checkpoint_path) as arrays:
        return dict(arrays)


def _fine_tune(
    pretrained: Weights, synthetic: Sequence[Example], exams: Sequence[Sequence[Example]]
) -> Weights:
    """Each of `exams` is drawn equally often, whatever its number of booklets."""
    exams = [examples for examples in exams if examples]

    def draw_example(random: Random) -> Example:
        return random.choice(
            random.choice(exams) if exams and random.random() < _REAL_BOOKLET_RATE else synthetic
        )

    return fit_weights(
        pretrained, draw_example, FINE_TUNING_STEP_COUNT, _FINE_TUNING_LEARNING_RATE, _MAX_FINE_TUNING_ERROR
    )


def _evaluate_held_out(
    weights_by_exam: Mapping[str, Weights], booklets: Mapping[str, Sequence[RealBooklet]], temperature: float
) -> list[ExtractionOutcome]:
    outcomes: list[ExtractionOutcome] = []
    for exam, weights in weights_by_exam.items():
        scaled = apply_temperature(weights, temperature)
        for booklet in booklets[exam]:
            outcomes += compare_answers(booklet, run_extractor(scaled, booklet.pages, booklet.questions)[0])
    return outcomes


def _save_weights(weights: Weights, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path, allow_pickle=False, **weights)


def _summarize_outcomes(outcomes: Sequence[ExtractionOutcome]) -> dict[str, float]:
    written = [outcome for outcome in outcomes if not outcome.is_objective]
    outside = [outcome for outcome in written if outcome.exam != FIRST_EXAM]
    samples = {
        "Outside exams, written answers extracted": [outcome.is_correct for outcome in outside],
        "Outside exams, wrong extractions with a doubt": [
            outcome.has_doubt for outcome in outside if not outcome.is_correct
        ],
        "Outside exams, correct extractions with a doubt": [
            outcome.has_doubt for outcome in outside if outcome.is_correct
        ],
        "First exam, written answers extracted": [
            outcome.is_correct for outcome in written if outcome.exam == FIRST_EXAM
        ],
    }
    return {
        f"{name}, each exam left out of training": round(float(np.mean(values)), 3)
        for name, values in samples.items()
        if values
    }
