from pathlib import Path

from frequencyct.io.atomic import atomic
from frequencyct.study.report.compare import SSIM_PER_DB, differences

given, tolerance = snakemake.input, snakemake.params.tolerance_db
table = differences(Path(given.fresh), Path(given.reference), tolerance)
with atomic(Path(snakemake.output.table)) as scratch:
    table.to_csv(scratch, index=False)
summary = (
    f"{len(table)} rows are unmatched, or differ from the reference by more than {tolerance:g} dB "
    f"or {tolerance * SSIM_PER_DB:.3f} in SSIM. All are in {snakemake.output.table}.\n"
)
Path(snakemake.log[0]).write_text(summary)
print(table.to_string(index=False, max_rows=40) if len(table) else "", summary, sep="\n")
