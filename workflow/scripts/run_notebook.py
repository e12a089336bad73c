import jupytext
import papermill

from frequencyct.study.job import start_job

start_job(snakemake)
notebook = jupytext.read(snakemake.input.notebook)
notebook.metadata.kernelspec = {"name": "python3", "language": "python", "display_name": "Python 3"}
executed = snakemake.log.notebook
jupytext.write(notebook, executed)
papermill.execute_notebook(executed, executed, snakemake.params.parameters, progress_bar=False)
