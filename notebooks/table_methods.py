# %% [markdown]
# # The methods
#
# What each does, what it is given, and how it was tuned.

# %%
from frequencyct.evaluation.results import Results
from frequencyct.evaluation.tables import methods
from frequencyct.plots.table_files import save_table

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = methods(Results(folder))
save_table(table, stem)
table.cells
