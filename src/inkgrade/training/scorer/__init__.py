"""Training of the text scorer: word vectors, its small networks, and BERT fine-tuning."""
