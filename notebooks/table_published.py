# %% [markdown]
# # The published values beside ours
#
# They are of other data, under another protocol.

# %%
from pathlib import Path

from frequencyct.study.report.results import Results
from frequencyct.study.report.table_files import save_table
from frequencyct.study.report.tables import published

# %% tags=["parameters"]
stem = ""
folder = ""
values = ""

# %%
table = published(Results(folder), Path(values))
save_table(table, stem)
table.cells
