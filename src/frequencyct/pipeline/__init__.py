"""The Python API, and the runner that the command, the API and a study all use."""
