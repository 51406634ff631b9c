"""Correlation of a BERT model's cosine with the human scores of SemRel's Telugu test pairs.

python benchmarks/marking_bert.py ../shared/data sentence-transformers/LaBSE TUNED_DIRECTORY
"""

import sys
from pathlib import Path
from random import Random

from scipy.stats import spearmanr

from inkgrade.marking.text.bert import load_encoder
from inkgrade.training.scorer.graded_answers import load_relatedness_pairs, simulate_misreads


def main(data_directory, *model_names):
    pairs = load_relatedness_pairs(Path(data_directory), "test")
    random = Random(1)
    texts_by_condition = {
        "typed": [pair.texts[0] for pair in pairs],
        "10% misread": [simulate_misreads(pair.texts[0], 0.1, random) for pair in pairs],
    }
    for model_name in model_names:
        encode_texts = load_encoder(model_name)
        reference_vectors = encode_texts([pair.question.answers[0] for pair in pairs])
        for condition, texts in texts_by_condition.items():
            cosines = (reference_vectors * encode_texts(texts)).sum(axis=1)
            correlation = spearmanr(cosines, [pair.scores[0] for pair in pairs])[0]
            print(f"{model_name}, {condition}: Spearman {correlation:.3f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
