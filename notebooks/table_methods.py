# %% [markdown]
# # The methods
#
# What each does, what it is given, and how it was tuned.

# %%
from frequencyct.study.report.results import Results
from frequencyct.study.report.table_files import save_table
from frequencyct.study.report.tables import methods

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = methods(Results(folder))
save_table(table, stem)
table.cells
