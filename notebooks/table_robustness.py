# %% [markdown]
# # A wrong photon count, a bowtie filter and detector blur

# %%
from frequencyct.evaluation.results import Results
from frequencyct.evaluation.task_tables import robustness
from frequencyct.plots.table_files import save_table

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = robustness(Results(folder))
save_table(table, stem)
table.cells
