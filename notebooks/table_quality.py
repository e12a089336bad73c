# %% [markdown]
# # Quality by data set and dose
#
# Means over patients, so that none counts more for having more slices.

# %%
from frequencyct.study.report.results import Results
from frequencyct.study.report.table_files import save_table
from frequencyct.study.report.tables import quality

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = quality(Results(folder))
save_table(table, stem)
table.cells
