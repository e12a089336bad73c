"""From a study's scores to its tables, verdicts, figures and paper."""
