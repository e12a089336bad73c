# %% [markdown]
# # What each part of our extension adds

# %%
from frequencyct.evaluation.results import Results
from frequencyct.evaluation.tables import ablations
from frequencyct.plots.table_files import save_table

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = ablations(Results(folder), extension=True)
save_table(table, stem)
table.cells
