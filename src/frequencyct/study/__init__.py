"""The code that only the Snakemake workflow uses. No other package imports this one."""
