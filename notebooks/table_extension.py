# %% [markdown]
# # Our extension against the strongest other methods

# %%
from frequencyct.evaluation.extension import extension
from frequencyct.evaluation.results import Results
from frequencyct.plots.table_files import save_table

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = extension(Results(folder))
save_table(table, stem)
table.cells
