from pathlib import Path

from frequencyct.io.atomic import atomic
from frequencyct.study.report.compare import SSIM_PER_DB, differences

given, tolerance = snakemake.input, snakemake.params.tolerance_db
table = differences(Path(given.fresh), Path(given.reference), tolerance)
with atomic(Path(snakemake.output.table)) as scratch:
    table.to_csv(scratch, index=False)
counts = table["problem"].value_counts()
summary = (
    f"{counts.get('differs', 0)} rows differ from the reference by more than {tolerance:g} dB or "
    f"{tolerance * SSIM_PER_DB:.3f} in SSIM. {counts.get('not run', 0)} of its rows were not run, "
    f"and it lacks {counts.get('not in the reference', 0)} of this run's. "
    f"All are in {snakemake.output.table}.\n"
)
Path(snakemake.log[0]).write_text(summary)
print(table.to_string(index=False, max_rows=40) if len(table) else "", summary, sep="\n")
