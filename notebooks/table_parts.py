# %% [markdown]
# # What each part of our extension adds

# %%
from frequencyct.study.report.paired_tables import ablations
from frequencyct.study.report.results import Results
from frequencyct.study.report.table_files import save_table

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = ablations(Results(folder), extension=True)
save_table(table, stem)
table.cells
