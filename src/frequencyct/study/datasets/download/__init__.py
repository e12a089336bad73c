"""Fetching public data into a cache, where each file is either whole and checked or absent."""
