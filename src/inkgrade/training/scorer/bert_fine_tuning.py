"""Fine-tune a BERT sentence encoder on scored pairs, and on sentences with simulated recognition errors."""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import torch

from inkgrade.common.progress import ProgressCallback
from inkgrade.marking.text.bert import load_sentence_transformer
from inkgrade.training.device import create_autocast_context
from inkgrade.training.scorer.graded_answers import simulate_misreads
from inkgrade.training.scorer.pairs import ScoredPair

_BATCH_SIZE = 16
_LEARNING_RATE, _WARMUP_STEPS = 5e-5, 8
_LOGIT_SCALE = 20.0  # the inverse temperature of both losses
_MAX_TOKENS = 96
_MISREAD_RATE = 0.12


def fine_tune_bert(
    base_model: str,
    pairs: Sequence[ScoredPair],
    sentences: Sequence[str],
    output_directory: Path,
    epoch_count: int,
    layer_count: int,
    progress: ProgressCallback,
) -> None:
    """Train only the top `layer_count` layers, which is feasible on a CPU and preserves other languages."""
    torch.manual_seed(0)
    random = Random(0)
    model = load_sentence_transformer(base_model)
    model.requires_grad_(False)
    for module in (*model[0].auto_model.encoder.layer[-layer_count:], *list(model)[1:]):
        module.requires_grad_(True)
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(parameters, _LEARNING_RATE)
    batches = [batch for _ in range(epoch_count) for batch in _make_batches(pairs, random)]
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / _WARMUP_STEPS, 1 - step / (len(batches) + 1))
    )
    for step, batch in enumerate(batches):
        progress("Fine-tuning", step, len(batches))
        loss = _compute_ranking_loss(model, batch)
        if sentences and step % 2:
            loss = loss + _compute_misread_loss(model, sentences, random)
        torch.autograd.backward(loss)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    progress("Fine-tuning", len(batches), len(batches))
    model.save(str(output_directory), create_model_card=False)


def _make_batches(pairs: Sequence[ScoredPair], random: Random) -> list[list[ScoredPair]]:
    """Group pairs of similar length, which minimizes padding, and shuffle the groups."""
    ordered = sorted(pairs, key=lambda pair: max(len(pair.a), len(pair.b)) * random.uniform(0.85, 1.15))
    batches = [ordered[start : start + _BATCH_SIZE] for start in range(0, len(ordered), _BATCH_SIZE)]
    return random.sample(batches, len(batches))


def _encode_texts(model: Any, texts: Sequence[str]) -> torch.Tensor:
    tokens = model.tokenizer(
        list(texts), padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt"
    )
    with create_autocast_context(model.device):
        embeddings = model(dict(tokens.to(model.device)))["sentence_embedding"]
    return torch.nn.functional.normalize(embeddings.float())


def _compute_ranking_loss(model: Any, batch: Sequence[ScoredPair]) -> torch.Tensor:
    """CoSENT: penalize each pair that has a lower score and a higher cosine than another."""
    first_texts, second_texts, pair_scores = zip(*batch, strict=True)
    cosines = (_encode_texts(model, first_texts) * _encode_texts(model, second_texts)).sum(dim=1)
    scores = torch.tensor(pair_scores, device=cosines.device)
    margins = _LOGIT_SCALE * (cosines[:, None] - cosines)[scores[:, None] < scores]
    return torch.logsumexp(torch.cat([margins, margins.new_zeros(1)]), dim=0)


def _compute_misread_loss(model: Any, sentences: Sequence[str], random: Random) -> torch.Tensor:
    """A contrastive loss: each misread sentence must be closest to its original within the batch."""
    originals = random.sample(sentences, min(_BATCH_SIZE, len(sentences)))
    misread = [simulate_misreads(text, _MISREAD_RATE, random) for text in originals]
    cosines = _encode_texts(model, misread) @ _encode_texts(model, originals).T
    targets = torch.arange(len(originals), device=cosines.device)
    return torch.nn.functional.cross_entropy(_LOGIT_SCALE * cosines, targets)
