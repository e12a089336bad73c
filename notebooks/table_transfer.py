# %% [markdown]
# # Noise, resolution and HU accuracy

# %%
from frequencyct.study.report.results import Results
from frequencyct.study.report.table_files import save_table
from frequencyct.study.report.task_tables import transfer

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = transfer(Results(folder))
save_table(table, stem)
table.cells
