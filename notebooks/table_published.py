# %% [markdown]
# # The published values beside ours
#
# They are of other data, under another protocol.

# %%
from pathlib import Path

from frequencyct.evaluation.results import Results
from frequencyct.evaluation.tables import published
from frequencyct.plots.table_files import save_table

# %% tags=["parameters"]
stem = ""
folder = ""
values = ""

# %%
table = published(Results(folder), Path(values))
save_table(table, stem)
table.cells
