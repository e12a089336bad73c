# %% [markdown]
# # A verdict on each claim
#
# The rule is in `frequencyct.evaluation.claims`.

# %%
from frequencyct.study.report.results import Results
from frequencyct.study.report.table_files import save_table
from frequencyct.study.report.tables import verdicts

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = verdicts(Results(folder))
save_table(table, stem)
table.cells
