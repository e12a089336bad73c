# %% [markdown]
# # Noise, resolution and HU accuracy

# %%
from frequencyct.evaluation.results import Results
from frequencyct.evaluation.task_tables import transfer
from frequencyct.plots.table_files import save_table

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = transfer(Results(folder))
save_table(table, stem)
table.cells
