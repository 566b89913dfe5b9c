"""`score` and `locate`: saved probes applied to the user's own text."""
