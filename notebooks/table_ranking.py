# %% [markdown]
# # Does the ranking hold on the other data sets?
#
# A phantom's reference has no noise for a method to keep.

# %%
from frequencyct.study.report.breakdowns import ranking
from frequencyct.study.report.results import Results
from frequencyct.study.report.table_files import save_table

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = ranking(Results(folder))
save_table(table, stem)
table.cells
