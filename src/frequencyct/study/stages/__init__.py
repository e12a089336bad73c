"""The work of the workflow's jobs, from preparing a case to scoring its images."""
