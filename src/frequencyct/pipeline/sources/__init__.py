"""The kinds of input that the runner takes its slices from."""
