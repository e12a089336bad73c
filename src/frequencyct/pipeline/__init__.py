"""The stages as functions, which the command line and the workflow both call."""
