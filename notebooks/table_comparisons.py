# %% [markdown]
# # Paired comparisons
#
# Patient-level t-intervals, with Holm's correction of the tests.

# %%
from frequencyct.evaluation.results import Results
from frequencyct.evaluation.tables import comparisons
from frequencyct.plots.table_files import save_table

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = comparisons(Results(folder))
save_table(table, stem)
table.cells
