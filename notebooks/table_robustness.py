# %% [markdown]
# # A wrong photon count, a bowtie filter and detector blur

# %%
from frequencyct.study.report.results import Results
from frequencyct.study.report.table_files import save_table
from frequencyct.study.report.task_tables import robustness

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = robustness(Results(folder))
save_table(table, stem)
table.cells
