# %% [markdown]
# # Do small lesions survive?

# %%
from frequencyct.study.report.results import Results
from frequencyct.study.report.table_files import save_table
from frequencyct.study.report.task_tables import lesions

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = lesions(Results(folder))
save_table(table, stem)
table.cells
