# %% [markdown]
# # What each method removed
#
# The measures of a user's own run: the noise that is left, and the structure that is lost.

# %%
from frequencyct.study.report.results import Results
from frequencyct.study.report.table_files import save_table
from frequencyct.study.report.tables import removed

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = removed(Results(folder))
save_table(table, stem)
table.cells
