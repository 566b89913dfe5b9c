"""One set of rules for any language, on Universal Dependencies trees."""
