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


def closing_words(files):
    """Put the main table before the name of the document that holds it."""
    if str(rules.paper.output.pdf) not in files:
        return files
    return [(OUT / "tables/headline.md").read_text(encoding="utf-8"), *files]
