# %% [markdown]
# # Ablations
#
# Each row changes one thing about a method.

# %%
from frequencyct.evaluation.results import Results
from frequencyct.evaluation.tables import ablations
from frequencyct.plots.table_files import save_table

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = ablations(Results(folder))
save_table(table, stem)
table.cells
