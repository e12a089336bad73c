# %% [markdown]
# # Time, memory and parameters
#
# As measured inside the workflow's jobs. `benchmarks/` times an idle machine.

# %%
from frequencyct.study.report.results import Results
from frequencyct.study.report.table_files import save_table
from frequencyct.study.report.tables import cost

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = cost(Results(folder))
save_table(table, stem)
table.cells
