"""Agreement of the text scorer with human marks, on questions that it was not trained on.

python benchmarks/marking_accuracy.py ../shared/data [SET...] [--bert MODEL] [--plot FILE.svg] [--card]
"""

import argparse
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from inkgrade.document import Answer
from inkgrade.marking.propose import Decision, learn_leniency, propose
from inkgrade.marking.text.bert import load_encoder
from inkgrade.marking.text.model import DEFAULT_SCORER_DIRECTORY, load_scorer_model
from inkgrade.marking.text.scoring import FeatureScorer, compute_similarity
from inkgrade.models.card import ScorerCard, record_accuracy
from inkgrade.models.loader import load_card_as
from inkgrade.training.scorer.graded_answers import (
    load_graded_answers,
    load_relatedness_pairs,
    load_training_sets,
    simulate_misreads,
)

DECISION_COUNT = 10
MISREAD_RATE = 0.1
MOHLER_MARKS = 5


def propose_answers(graded, scorer, error_rate=0.0):
    random = Random(1)
    texts = [simulate_misreads(text, error_rate, random) if error_rate else text for text in graded.texts]
    return propose(graded.question, [Answer("", text) for text in texts], scorer=scorer)


def compute_auc(answer_sets, scorer, error_rate=0.0):
    scores = [
        proposal.score for graded in answer_sets for proposal in propose_answers(graded, scorer, error_rate)
    ]
    return roc_auc_score([score == 1 for graded in answer_sets for score in graded.scores], scores)


def measure_scientsbank(options, scorer):
    answer_sets = load_graded_answers(
        options.data, "scientsbank", lambda row: row["split"] == "unseen_questions"
    )
    yield "SciEntsBank unseen questions, AUC", compute_auc(answer_sets, scorer)
    yield "The same with 10% of characters misread", compute_auc(answer_sets, scorer, MISREAD_RATE)


def measure_hindi(options, scorer):
    answer_sets = []
    for graded in load_graded_answers(options.data, "scaa-hi"):
        scores_by_text = dict(zip(graded.texts, graded.scores, strict=True))
        answer_sets.append(graded._replace(texts=list(scores_by_text), scores=list(scores_by_text.values())))
    yield "Hindi children's answers, AUC", compute_auc(answer_sets, scorer)
    held_out = [graded for graded in answer_sets if int(graded.question.id[2:]) % 2 == 0]
    yield "The same on the half of the questions kept out of development", compute_auc(held_out, scorer)


def measure_semrel(options, scorer):
    pairs = load_relatedness_pairs(options.data, "test")
    human_scores = [pair.scores[0] for pair in pairs]
    similarities = [compute_similarity(pair.question.answers[0], pair.texts[0]) for pair in pairs]
    yield "SemRel Telugu test, Spearman of the similarity", spearmanr(similarities, human_scores)[0]
    scores = [propose_answers(pair, scorer)[0].score for pair in pairs]
    yield "SemRel Telugu test, Spearman of the score", spearmanr(scores, human_scores)[0]


def get_assignment(graded):
    return graded.question.id.split(".")[0] if graded.source == "mohler" else None


def measure_mohler(options, shipped_scorer):
    """Cross-validate by assignment: the networks are fitted again without each assignment in turn."""
    from inkgrade.training.scorer import fitting  # It imports torch.

    examples = fitting.prepare_examples(load_training_sets(options.data), shipped_scorer.model.lexicon)
    answer_sets = load_graded_answers(options.data, "mohler")
    initial_results, adapted_results = [], []
    for assignment in dict.fromkeys(map(get_assignment, answer_sets)):
        training_examples = [example for example in examples if get_assignment(example.answers) != assignment]
        score_network = fitting.fit_score_network(training_examples)
        confidence_network = fitting.fit_confidence_network(training_examples, score_network)
        model = replace(
            shipped_scorer.model, score_network=score_network, confidence_network=confidence_network
        )
        scorer = replace(shipped_scorer, model=model)
        exam = [graded for graded in answer_sets if get_assignment(graded) == assignment]
        for graded in exam:
            initial_results += zip(propose_answers(graded, scorer), graded.scores, strict=True)
        for seed in range(3):
            adapted_results += propose_after_decisions(exam, scorer, Random(seed))
    yield from summarize_results("Mohler", initial_results)
    yield from summarize_results(f"Mohler after {DECISION_COUNT} marks a question", adapted_results)
    if options.plot:
        curves = {"no marks yet": initial_results, f"{DECISION_COUNT} marks a question": adapted_results}
        options.plot.write_text(plot_remaining_error(curves))


def compute_error(proposal, human_score):
    return abs(proposal.proposed - MOHLER_MARKS * human_score)


def summarize_results(name, results):
    """`results` holds (proposal, human score) pairs."""
    scores, human_scores = zip(
        *((proposal.score, human_score) for proposal, human_score in results), strict=True
    )
    errors = [
        compute_error(proposal, human_score) for proposal, human_score in results if proposal.status == "auto"
    ]
    yield f"{name}, r", np.corrcoef(scores, human_scores)[0, 1]
    yield f"{name}, share automatic", len(errors) / len(results)
    yield f"{name}, automatic marks within 1 of 5", np.mean(np.array(errors) <= 1 + 1e-6)


def propose_after_decisions(exam, scorer, random):
    """Decide `DECISION_COUNT` random answers of each question. Yield (proposal, human score) for the rest."""
    shuffled = {
        graded.question: random.sample(list(zip(graded.texts, graded.scores, strict=True)), len(graded.texts))
        for graded in exam
    }
    decisions = {
        question: [Decision(Answer("", text), MOHLER_MARKS * score) for text, score in rows[:DECISION_COUNT]]
        for question, rows in shuffled.items()
    }
    leniency = learn_leniency(decisions, scorer)
    for question, rows in shuffled.items():
        answers = [Answer("", text) for text, _ in rows[DECISION_COUNT:]]
        proposals = propose(
            question, answers, decisions[question], leniency, [text for text, _ in rows], scorer
        )
        yield from zip(proposals, (score for _, score in rows[DECISION_COUNT:]), strict=True)


def plot_remaining_error(curves):
    """Return an SVG plot of the remaining mean error when the least confident answers are reviewed first."""
    elements = [
        '<svg xmlns="http://www.w3.org/2000/svg" width="520" height="330" style="font: 13px sans-serif">',
        '<rect width="520" height="330" fill="white"/><path d="M60 20V280H500" fill="none" stroke="black"/>',
    ]
    for tick in range(6):
        elements.append(f'<text x="{60 + 88 * tick}" y="297" text-anchor="middle">{20 * tick}%</text>')
        elements.append(f'<text x="52" y="{284 - 52 * tick}" text-anchor="end">{0.3 * tick:.1f}</text>')
    elements += [
        '<text x="280" y="320" text-anchor="middle">Share reviewed, least confident first</text>',
        '<text transform="translate(18 150) rotate(-90)" text-anchor="middle">Mean error, of 5</text>',
    ]
    for index, ((name, results), color) in enumerate(
        zip(curves.items(), ("#b35806", "#2166ac"), strict=True)
    ):
        ordered = sorted(results, key=lambda result: (result[0].status == "auto", result[0].confidence))
        errors = np.array([compute_error(*result) for result in ordered])
        remaining = [errors[len(errors) * step // 50 :].sum() / len(errors) for step in range(51)]
        points = " ".join(
            f"{60 + 8.8 * step:.0f},{280 - error / 1.5 * 260:.0f}" for step, error in enumerate(remaining)
        )
        elements.append(f'<polyline points="{points}" fill="none" stroke="{color}" stroke-width="2"/>')
        elements.append(f'<text x="340" y="{40 + 20 * index}" fill="{color}">{name}</text>')
    return "\n".join([*elements, "</svg>\n"])


MEASUREMENTS = {
    "scientsbank": measure_scientsbank,
    "hindi": measure_hindi,
    "mohler": measure_mohler,
    "semrel": measure_semrel,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", default=list(MEASUREMENTS), help=", ".join(MEASUREMENTS))
    parser.add_argument("--bert", default="", help="a hub model or a directory")
    parser.add_argument(
        "--plot", type=Path, help="the SVG file for Mohler's error against the fraction reviewed"
    )
    parser.add_argument("--card", action="store_true", help="write the figures into the shipped card")
    options = parser.parse_args()
    scorer = FeatureScorer(load_scorer_model(), load_encoder(options.bert) if options.bert else None)
    figures = {}
    for name in options.sets:
        for label, value in MEASUREMENTS[name](options, scorer):
            figures[label] = round(float(value), 3)
            print(f"{label}: {value:.3f}", flush=True)
    if options.card:
        card = load_card_as(DEFAULT_SCORER_DIRECTORY, ScorerCard)
        record_accuracy(DEFAULT_SCORER_DIRECTORY, card.accuracy | figures)


if __name__ == "__main__":
    main()
