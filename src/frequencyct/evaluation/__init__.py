"""Measures of an image: fidelity, lesions, noise, resolution and statistics."""
