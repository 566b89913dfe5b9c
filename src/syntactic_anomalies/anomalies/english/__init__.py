"""The rules for English, which read the labels of spaCy's English pipelines."""
