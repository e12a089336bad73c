"""The `batch` target, which denoises many of a user's scans, each in ranges of slices."""
