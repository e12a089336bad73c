# %% [markdown]
# # A verdict on each claim
#
# The rule is in `frequencyct.evaluation.claims`.

# %%
from frequencyct.evaluation.results import Results
from frequencyct.evaluation.tables import verdicts
from frequencyct.plots.table_files import save_table

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = verdicts(Results(folder))
save_table(table, stem)
table.cells
