from frequencyct.study.report.committed import Committed

COMMITTED = Committed(REFERENCE)


rule redraw:
    """Redraw the committed studies' tables and plots from their scores, with no training."""
    input:
        REFERENCE / "study.json",
        [REDRAWN / name for name in COMMITTED.redrawn()],


rule compare:
    """List the scores that differ between this run and the committed results."""
    input:
        fresh=OUT / "metrics.csv",
        reference=COMMITTED.metrics(STUDY.study),
    output:
        table=OUT / "differences.csv",
    log:
        OUT / "logs/compare.log",
    localrule: True
    conda:
        "../../envs/environment.yaml"
    params:
        tolerance_db=STUDY.tolerance_db,
        code=script_code("compare"),
    script:
        "../scripts/compare.py"
