"""Fetching public data into a cache: whole and checked, or not at all."""
