from frequencyct.study.datasets.downloads import planned
from frequencyct.study.datasets.public import receipts


rule download_case:
    """Fetch one case into the cache that studies share, and write a receipt once it is complete."""
    output:
        receipt=receipts(STUDY) / "{receipt}.json",
    log:
        OUT / "logs/download/{receipt}.log",
    localrule: True  # Compute nodes may have no network.
    conda:
        "../../envs/environment.yaml"
    script:
        "../scripts/download_case.py"


rule download:
    """Fetch all that the study needs, and try the data sets that it can do without."""
    input:
        list(planned(STUDY.datasets, STUDY)),
    log:
        OUT / "logs/download.log",
    localrule: True
    conda:
        "../../envs/environment.yaml"
    params:
        report="try_missing",
    script:
        "../scripts/download_report.py"


rule download_size:
    """Print how much the study downloads and stores. This needs no network."""
    log:
        OUT / "logs/download_size.log",
    localrule: True
    conda:
        "../../envs/environment.yaml"
    params:
        report="size_report",
    script:
        "../scripts/download_report.py"
