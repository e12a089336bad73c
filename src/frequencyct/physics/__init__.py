"""Geometry, projection, reconstruction and noise: arrays in, arrays out, no files."""
