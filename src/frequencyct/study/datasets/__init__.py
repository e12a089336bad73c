"""The data sets that a study can use, with one module for each kind."""
