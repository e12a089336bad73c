"""A study: its config, the jobs that follow from it, and the stages that those jobs run."""
