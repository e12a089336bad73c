rule copy_reference:
    input:
        REFERENCE / "{name}",
    output:
        REDRAWN / "{name}",
    log:
        REDRAWN / "logs/{name}.log",
    wildcard_constraints:
        name="|".join(map(re.escape, [*SMALL_TABLES, *FURTHER.values()])),
    localrule: True
    conda:
        "../../envs/environment.yaml"
    shell:
        "cp {input:q} {output:q} 2> {log:q}"


rule redraw:
    """Redraw the sample study's tables and plots from its committed scores, with no training."""
    input:
        [REDRAWN / f"tables/{name}.csv" for name in TABLES],
        [
            REDRAWN / f"tables/{name}.csv"
            for name in ("lesions", "transfer", "robustness")
        ],
        [
            REDRAWN / f"figures/{name}.pdf"
            for name in ("patients", "leads", "sweeps", "convergence", "curves")
        ],


rule compare:
    """List the scores that differ between this run and the committed results."""
    input:
        fresh=OUT / "metrics.csv",
        reference=REFERENCE / "metrics.csv",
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
