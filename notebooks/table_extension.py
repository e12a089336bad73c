# %% [markdown]
# # Our extension against the strongest other methods

# %%
from frequencyct.study.report.extension import extension
from frequencyct.study.report.results import Results
from frequencyct.study.report.table_files import save_table

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = extension(Results(folder))
save_table(table, stem)
table.cells
