# %% [markdown]
# # Headline
#
# Every method on the main data set, at the main dose.

# %%
from frequencyct.evaluation.results import Results
from frequencyct.evaluation.tables import headline
from frequencyct.plots.table_files import save_table

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = headline(Results(folder))
save_table(table, stem)
table.cells
