"""Where the slices of a study come from: one file a source."""
