"""One reference, one loader and one cache, with vectors, log-probabilities and labels on top.

Nothing here needs datasets or evaluate, and only `bow` needs spaCy.
"""
