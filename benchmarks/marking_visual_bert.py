"""Image-and-text embeddings against text alone, on real misread writing.

python benchmarks/marking_visual_bert.py DATA

Each real line (for Telugu, five words) is one answer, and its transcript is the correct key. The incorrect
key replaces each word with the most similar other word of the data set, to measure false corrections.
"""

from pathlib import Path

import numpy as np
import typer
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from inkgrade.document import Answer
from inkgrade.marking.propose import load_scorer, propose
from inkgrade.marking.question import Question
from inkgrade.models.card import SHIPPED_MODELS_DIRECTORY
from inkgrade.reading.decoding.alphabet import PUNCTUATION
from inkgrade.reading.line.recognizer import LineRecognizer
from inkgrade.reading.line.visual_bert import VisualBert, decode_embedding_vector
from inkgrade.segmentation.lines import LineImage
from inkgrade.training.data.corpora import normalize_pashto
from inkgrade.training.data.samples import read_parquet_samples

# Recognizer: (data set, development split, samples per answer)
DATASETS = {
    "telugu": ("te-words", "train", 5),
    "english": ("en-lines", "val", 1),
    "pashto": ("ps-lines", "train", 1),
}


def split_bare_words(text):
    return [word.strip(PUNCTUATION) for word in text.split()]


def recognize_answers(file, recognizer, samples_per_answer, max_answers):
    """Yield the recognized words and the true text of each answer."""
    samples = list(read_parquet_samples(file))
    samples = samples[:: 1 + len(samples) // (max_answers * samples_per_answer)]
    for start in range(0, len(samples), samples_per_answer):
        batch = samples[start : start + samples_per_answer]
        lines = [recognizer.recognize_line(LineImage.from_crop(sample.foreground)) for sample in batch]
        true_text = normalize_pashto(" ".join(sample.text for sample in batch))
        yield [word for line in lines for word in line.words], true_text


def align_with_truth(words, true_text):
    """Yield (recognized word, true word) for true words of three or more letters."""
    true_words = split_bare_words(true_text)
    for block in Levenshtein.opcodes([word.text.strip(PUNCTUATION) for word in words], true_words):
        if block.tag in ("equal", "replace"):
            pairs = zip(words[block.src_start : block.src_end], true_words[block.dest_start :], strict=False)
            yield from ((word, true_word) for word, true_word in pairs if len(true_word) > 2)


def compute_auc(get_value, positives, negatives):
    differences = np.subtract.outer(list(map(get_value, positives)), list(map(get_value, negatives)))
    return np.mean(np.sign(differences) + 1) / 2


def print_word_metrics(name, model, answers, vocabulary):
    pairs = [pair for answer in answers for pair in align_with_truth(*answer)]
    correct = [word for word, true_word in pairs if word.text.strip(PUNCTUATION) == true_word]
    misread_pairs = [
        (word, true_word) for word, true_word in pairs if word.text.strip(PUNCTUATION) != true_word
    ]
    misread = [word for word, _ in misread_pairs]
    texts, vectors = [word.text for word in misread], model.embed_texts(vocabulary)
    similarities = {
        "edit distance": process.cdist(texts, vocabulary, scorer=Levenshtein.normalized_similarity),
        "text alone": model.embed_texts(texts) @ vectors.T,
        "image and text": np.array([decode_embedding_vector(word.embedding) for word in misread]) @ vectors.T,
    }
    expected = [vocabulary.index(true_word) for _, true_word in misread_pairs]
    print(f"{name}: {len(misread)} misread words, each to be found among {len(vocabulary)}")
    for method, matrix in similarities.items():
        print(f"  found by {method}: {np.mean(matrix.argmax(1) == expected):.1%}")
    head_auc = compute_auc(lambda word: word.embedding.match_probability, correct, misread)
    confidence_auc = compute_auc(lambda word: word.confidence, correct, misread)
    print(f"  misread AUC: softmax head {head_auc:.3f}, recognizer confidence {confidence_auc:.3f}")


def find_nearest_other_word(word, vocabulary):
    matches = process.extract(word, vocabulary, scorer=Levenshtein.distance, limit=4)
    return next(text for text, distance, _ in matches if distance)


def print_answer_scores(directory, answers, vocabulary):
    scorers, rows = (load_scorer(), load_scorer(recognizer_directories=[directory])), []
    for words, true_text in answers:
        embeddings = tuple((word.text, word.embedding) for word in words)
        answer = Answer("1", " ".join(word.text for word in words), word_embeddings=embeddings)
        true_words = split_bare_words(true_text)
        if words and split_bare_words(answer.text) != true_words:
            incorrect_key = " ".join(find_nearest_other_word(word, vocabulary) for word in true_words)
            questions = [Question("1", "text", 1, answers=(key,)) for key in (true_text, incorrect_key)]
            rows.append(
                [
                    propose(question, [answer], scorer=scorer)[0].score
                    for question in questions
                    for scorer in scorers
                ]
            )
    means = np.mean(rows, axis=0)
    print(f"  {len(rows)} misread answers, scored without and with visual-bert:")
    print(
        f"  correct key {means[0]:.3f}, {means[1]:.3f}; incorrect key {means[2]:.3f}, {means[3]:.3f}",
        flush=True,
    )


def main(data: Path, recognizers: list[str] | None = None, development: bool = False, answers: int = 400):
    for name in recognizers or DATASETS:
        dataset, development_split, samples_per_answer = DATASETS[name]
        file = data / dataset / f"{development_split if development else 'test'}.parquet"
        directory = SHIPPED_MODELS_DIRECTORY / name
        recognizer = LineRecognizer(directory, embed_words=True)
        recognized = list(recognize_answers(file, recognizer, samples_per_answer, answers))
        vocabulary = sorted(
            {word for _, text in recognized for word in split_bare_words(text) if len(word) > 2}
        )
        print_word_metrics(name, VisualBert(directory), recognized, vocabulary)
        print_answer_scores(directory, recognized, vocabulary)


if __name__ == "__main__":
    typer.run(main)
