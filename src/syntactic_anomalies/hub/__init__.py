"""Publishing datasets, metrics and probes on the Hub."""
