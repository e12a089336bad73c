# %% [markdown]
# # Ablations
#
# Each row changes one thing about a method.

# %%
from frequencyct.study.report.paired_tables import ablations
from frequencyct.study.report.results import Results
from frequencyct.study.report.table_files import save_table

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = ablations(Results(folder))
save_table(table, stem)
table.cells
