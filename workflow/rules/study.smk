import time

STARTED = time.time()


include: "common.smk"
include: "outputs.smk"
include: "download.smk"
include: "simulate.smk"
include: "denoise.smk"
include: "measure.smk"
include: "experiments.smk"
include: "tasks.smk"
include: "present.smk"
include: "reference.smk"
include: "operate.smk"


rule all:
    default_target: True
    input:
        rules.paper.output.pdf,


onsuccess:
    pdf = OUT / "paper.pdf"
    if pdf.exists() and pdf.stat().st_mtime >= STARTED:
        table = (OUT / "tables/headline.md").read_text(encoding="utf-8")
        print(f"\n{table}\nThe paper is {pdf}")
