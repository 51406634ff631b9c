"""`--arch visual-bert`: add the network for `--similarity visual-bert` to a copy of a line recognizer.

A contrastive loss embeds a misrecognized word with its visual features near its true text. A second loss
predicts whether the recognized labels are correct.
"""

from collections.abc import Iterator, Sequence
from os import PathLike
from random import Random

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from inkgrade.common.progress import ProgressCallback
from inkgrade.errors import InkgradeError
from inkgrade.models.card import NETWORK_FILE
from inkgrade.models.loader import has_feature_output
from inkgrade.reading.decoding.alphabet import PUNCTUATION, split_labels
from inkgrade.reading.line.recognizer import LineRecognizer
from inkgrade.reading.line.visual_bert import build_padded_inputs
from inkgrade.training.data.batches import generate_batches
from inkgrade.training.data.config import TrainingConfig
from inkgrade.training.device import get_device, set_thread_count
from inkgrade.training.loop import TrainingTask
from inkgrade.training.networks.visual_bert import WordEmbedder
from inkgrade.training.packaging.calibration import encode_validation_lines
from inkgrade.training.packaging.visual_bert_model import write_visual_bert_model
from inkgrade.training.tasks.job import FitResult, TrainingJob, resolve_base_directory
from inkgrade.training.tasks.line_data import (
    build_line_sources,
    infer_reading_unit,
    prepare_lines,
    prepare_validation_lines,
)
from inkgrade.training.tasks.runner import read_learning_curves, run_task
from inkgrade.training.tasks.visual_bert_examples import (
    WordExample,
    WordLabels,
    WordSplicer,
    extract_word_examples,
)

_EXAMPLES_PER_MINUTE = 5000  # per minute of training; recognizing them adds about 25% to the time
_BATCH_SIZE, _BATCHES_PER_POOL, _LEARNING_RATE = 96, 8, 3e-3
_INVERSE_TEMPERATURE = 14
_MATCH_LOSS_WEIGHT = 0.5
_UNSPLICED_FRACTION = 0.2
_FEATURE_DROPOUT = 0.15  # so that the same network can be evaluated on text alone
_SAMPLING_SEED = 2**30  # the recognizer's training never used it

_ExampleBatch = tuple[list[WordExample], list[WordLabels]]  # with the candidate texts, references first


def fit_visual_bert(
    job: TrainingJob,
    *,
    start: str | PathLike[str] | None = None,
    minutes: float | None = None,
    threads: int | None = None,
) -> FitResult:
    if not start:
        raise InkgradeError(
            "--arch visual-bert learns a recognizer's errors. Name the recognizer with --start."
        )
    minutes, base_directory = minutes or 5, resolve_base_directory(start)
    recognizer = LineRecognizer(base_directory)
    if not has_feature_output(base_directory):
        raise InkgradeError(
            f"{base_directory} outputs no visual features. Fine-tune it first, with --arch line."
        )
    card, encodable = recognizer.card, []
    for item in job.training:
        if unknown_labels := set(split_labels(item.text)) - set(card.alphabet):
            job.report_fault(item, f"{min(unknown_labels)} is not in the recognizer's alphabet.")
        else:
            encodable.append(item)
    config = TrainingConfig(
        script=card.script,
        alphabet=card.alphabet,
        height=card.height,
        recurrent_layers=card.recurrent_layers,
        sources=build_line_sources(prepare_lines(job, encodable, card.height, card.zoom, card.script)),
        validation={"held out": prepare_validation_lines(job, card.height, card.zoom, card.script)},
        corpus=(),
        credits=[job.credit],
        zoom=card.zoom,
    )
    job.open_run("visual-bert", card.sha256[NETWORK_FILE])
    task = build_visual_bert_task(recognizer, config, minutes, job.progress)
    set_thread_count(threads)
    network = run_task(task, job.run_directory, minutes, job.progress)
    write_visual_bert_model(network, base_directory, job.model_directory, job.command, config.credits)
    curves = read_learning_curves(job.run_directory, "Misread words nearer to another word than their own")
    return FitResult(infer_reading_unit(job), curves)


def build_visual_bert_task(
    recognizer: LineRecognizer, config: TrainingConfig, minutes: float, progress: ProgressCallback
) -> TrainingTask[WordEmbedder]:
    """Run `recognizer` on lines sampled from `config`, to collect examples for `minutes` of training."""
    example_count, training = max(_BATCH_SIZE, int(_EXAMPLES_PER_MINUTE * minutes)), list[WordExample]()
    for batch_index, batch in enumerate(generate_batches(config, _SAMPLING_SEED)):
        training += extract_word_examples(recognizer, zip(batch.images[:, 0], batch.labels, strict=True))
        progress("Reading words", min(len(training), example_count), example_count)
        if len(training) >= example_count or batch_index > example_count / 4:
            break
    validation = list(extract_word_examples(recognizer, encode_validation_lines(config)))
    if not (training and validation):
        raise InkgradeError(
            "The recognizer reads too few of these words. Fine-tune it first, with --arch line."
        )
    return TrainingTask(
        WordEmbedder(len(config.alphabet), training[0].features.shape[1]),
        lambda seed: _generate_example_batches(training, config, Random(seed)),
        _compute_loss,
        lambda network: {"held out": _compute_retrieval_error(network, validation)},
        _LEARNING_RATE,
    )


def _generate_example_batches(
    examples: Sequence[WordExample], config: TrainingConfig, random: Random
) -> Iterator[_ExampleBatch]:
    splicer = WordSplicer(examples)
    index_by_label = {label: index for index, label in enumerate(config.alphabet)}
    corpus_words = {word.strip(PUNCTUATION) for line in config.corpus for word in line.split()}
    encoded_words = {tuple(index_by_label[label] for label in split_labels(word)) for word in corpus_words}
    vocabulary = sorted(filter(splicer.can_synthesize, encoded_words | {item.reference for item in examples}))
    pool_size = _BATCH_SIZE * _BATCHES_PER_POOL
    while True:
        pool = random.choices(examples, k=int(pool_size * _UNSPLICED_FRACTION))
        while len(pool) < pool_size:
            word = random.choice(vocabulary) if random.random() < 0.6 else random.choice(examples).reference
            max_errors = random.choice((0, 0, 1, 1, 1, 2, 3))
            if splicer.can_synthesize(word):
                pool.append(splicer.synthesize_example(word, max_errors, random))
            else:
                pool.append(random.choice(examples))
        pool.sort(key=lambda example: len(example.hypothesis))  # minimizes padding
        for start in random.sample(range(0, pool_size, _BATCH_SIZE), _BATCHES_PER_POOL):
            batch = [
                example._replace(features=0 * example.features)
                if random.random() < _FEATURE_DROPOUT
                else example
                for example in pool[start : start + _BATCH_SIZE]
            ]
            negatives = [
                _generate_hard_negative(example.reference, examples, random) for example in batch[::2]
            ]
            yield batch, list(dict.fromkeys([*(example.reference for example in batch), *negatives]))


def _generate_hard_negative(word: WordLabels, examples: Sequence[WordExample], random: Random) -> WordLabels:
    """Replace up to three labels of `word` with labels from another word."""
    other = random.choice(examples).reference
    start, other_start = random.randrange(len(word)), random.randrange(len(other))
    replacement = other[other_start : other_start + random.randint(1, 3)]
    return word[:start] + replacement + word[start + random.randint(1, 3) :]


def _compute_similarities(
    network: WordEmbedder, examples: Sequence[WordExample], candidates: Sequence[WordLabels]
) -> tuple[Tensor, Tensor]:
    """Return the cosine similarities (examples, candidates) and each example's match logits."""
    hypotheses, feature_rows = [item.hypothesis for item in examples], [item.features for item in examples]
    inputs = build_padded_inputs(hypotheses, feature_rows, feature_rows[0].shape[1])
    labels, features, candidate_labels = (
        torch.from_numpy(array).to(get_device())
        for array in (*inputs.values(), build_padded_inputs(candidates, None, 0)["labels"])
    )
    vectors, match_logits = network.embed_words(labels, features)
    return (vectors @ network.embed_words(candidate_labels, None)[0].T).float(), match_logits


def _compute_loss(network: WordEmbedder, batch: _ExampleBatch) -> Tensor:
    examples, candidates = batch
    similarities, match_logits = _compute_similarities(network, examples, candidates)
    targets = torch.tensor([candidates.index(example.reference) for example in examples], device=get_device())
    is_correct = torch.tensor([int(example.is_correct) for example in examples], device=get_device())
    contrastive_loss = cross_entropy(_INVERSE_TEMPERATURE * similarities, targets)
    return contrastive_loss + _MATCH_LOSS_WEIGHT * cross_entropy(match_logits, is_correct)


def _compute_retrieval_error(network: WordEmbedder, examples: Sequence[WordExample]) -> float:
    """Return the fraction of misrecognized words whose nearest reference is not their own."""
    candidates = sorted({example.reference for example in examples})
    queries = [example for example in examples if not example.is_correct] or examples
    nearest = _compute_similarities(network, queries, candidates)[0].argmax(1).tolist()
    pairs = zip(nearest, queries, strict=True)
    return sum(candidates[index] != example.reference for index, example in pairs) / len(queries)
