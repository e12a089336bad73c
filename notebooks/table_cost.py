# %% [markdown]
# # Time, memory and parameters
#
# As measured inside the workflow's jobs. `benchmarks/` times an idle machine.

# %%
from frequencyct.evaluation.results import Results
from frequencyct.evaluation.tables import cost
from frequencyct.plots.table_files import save_table

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = cost(Results(folder))
save_table(table, stem)
table.cells
