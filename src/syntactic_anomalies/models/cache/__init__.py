"""The cache of vectors, log-probabilities and label logits."""
