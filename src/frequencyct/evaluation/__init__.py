"""Metrics, image quality and statistics."""
