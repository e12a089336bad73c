"""All that serves only the Snakemake workflow. No other package imports this one."""
