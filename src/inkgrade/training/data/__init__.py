"""Training data: labelled data sets, samplers, augmentation and batching."""
