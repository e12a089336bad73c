"""The drawing helpers that the notebooks share."""
