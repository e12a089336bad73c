# %% [markdown]
# # Headline
#
# Every method on the main data set, at the main dose.

# %%
from frequencyct.study.report.results import Results
from frequencyct.study.report.table_files import save_table
from frequencyct.study.report.tables import headline

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = headline(Results(folder))
save_table(table, stem)
table.cells
