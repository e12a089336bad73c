"""The model of a scan's noise, and the ways to measure that noise in rays and in images."""
