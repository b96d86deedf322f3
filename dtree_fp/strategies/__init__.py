"""The built-in scorers, splitters, stops, missing-value policies and pruners."""
