"""Measuring the noise of a reconstructed image."""
