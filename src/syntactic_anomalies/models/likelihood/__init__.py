"""The log-probabilities that a language model gives to tokens, words and sentences."""
