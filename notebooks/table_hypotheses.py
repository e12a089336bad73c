# %% [markdown]
# # The related systems' own claims
#
# By the same test and margin as the claims of FrequencyCT.

# %%
from frequencyct.evaluation.hypotheses import hypotheses
from frequencyct.evaluation.results import Results
from frequencyct.plots.table_files import save_table

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
table = hypotheses(Results(folder))
save_table(table, stem)
table.cells
