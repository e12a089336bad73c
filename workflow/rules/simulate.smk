rule prepare:
    """Read a case's files, and project them where the study simulates the noise."""
    input:
        lambda w: STUDY.datasets[w.dataset].inputs(PLAN.cases[w.dataset][w.case], STUDY),
    output:
        prepared=PLAN.case_file("{dataset}", "{case}", "prepared.h5"),
        reference=PLAN.case_file("{dataset}", "{case}", "reference.h5"),
        scored=PLAN.case_file("{dataset}", "{case}", "scored.json"),
    log:
        OUT / "logs/prepare/{dataset}/{case}.log",
    benchmark:
        OUT / "benchmarks/prepare/{dataset}/{case}.tsv"
    wildcard_constraints:
        case="[^/_][^/]*",
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=growing(3000),
        runtime=minutes(20),
    params:
        key=lambda w: PLAN.case_key(w.dataset, w.case),
        code=dataset_code,
    script:
        "../scripts/prepare.py"


rule simulate:
    """Draw one noisy scan of a case."""
    input:
        prepared=rules.prepare.output.prepared,
    output:
        scan=(str if STUDY.keep_scans else temp)(
            str(PLAN.scan("{dataset}", "{case}", "{acquisition}"))
        ),
    log:
        OUT / "logs/simulate/{dataset}/{case}/{acquisition}.log",
    wildcard_constraints:
        acquisition="[^/+]+",
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=minutes(5),
    params:
        noise=lambda w: PLAN.noise(w.acquisition),
        seed=lambda w: derive_seed(STUDY.seed, w.dataset, w.case, w.acquisition),
        code=script_code("simulate"),
    script:
        "../scripts/simulate.py"


rule scans:
    """Make the test patients' noisy scans, for other software to denoise."""
    input:
        list(PLAN.test_scans()),
