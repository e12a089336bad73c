"""Turning a study's scores into its tables, verdicts, figures and paper."""
