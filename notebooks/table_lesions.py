# %% [markdown]
# # Do small lesions survive?

# %%
from frequencyct.evaluation.results import Results
from frequencyct.evaluation.task_tables import lesions
from frequencyct.plots.table_files import save_table

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = lesions(Results(folder))
save_table(table, stem)
table.cells
