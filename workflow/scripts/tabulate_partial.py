from pathlib import Path

from frequencyct.study.config import load_study
from frequencyct.study.plan import Plan
from frequencyct.study.report.partial import existing_rows, summary
from frequencyct.study.report.table_files import as_markdown, save_table
from frequencyct.study.stages.measure import LABELS, METRICS, write_rows

plan = Plan(load_study(snakemake.config))
rows, folder = list(existing_rows(plan)), plan.folder / "partial"
write_rows(folder / "metrics.csv", rows, (*LABELS, "status", *METRICS))
table = summary(rows)
save_table(table, str(folder / "summary"))
Path(snakemake.log[0]).write_text(as_markdown(table), encoding="utf-8")
print(f"{as_markdown(table)}\nThe tables are in {folder}")
