# %% [markdown]
# # Paired comparisons
#
# Patient-level t-intervals, with Holm's correction of the tests.

# %%
from frequencyct.study.report.results import Results
from frequencyct.study.report.table_files import save_table
from frequencyct.study.report.tables import comparisons

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = comparisons(Results(folder))
save_table(table, stem)
table.cells
