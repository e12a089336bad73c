# %% [markdown]
# # Quality by data set and dose
#
# Means over patients, so that none counts more for having more slices.

# %%
from frequencyct.evaluation.results import Results
from frequencyct.evaluation.tables import quality
from frequencyct.plots.table_files import save_table

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = quality(Results(folder))
save_table(table, stem)
table.cells
