from pathlib import Path

from frequencyct.pipeline.study.config import load_study
from frequencyct.pipeline.study.measure import LABELS, METRICS, write_rows
from frequencyct.pipeline.study.partial import existing_rows, summary
from frequencyct.pipeline.study.plan import Plan
from frequencyct.plots.table_files import as_markdown, save_table

plan = Plan(load_study(snakemake.config))
rows, folder = list(existing_rows(plan)), plan.folder / "partial"
write_rows(folder / "metrics.csv", rows, (*LABELS, "status", *METRICS))
table = summary(rows)
save_table(table, str(folder / "summary"))
Path(snakemake.log[0]).write_text(as_markdown(table), encoding="utf-8")
print(f"{as_markdown(table)}\nThe tables are in {folder}")
