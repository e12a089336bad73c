rule cameraman:
    """Compare PARM with Noise2Void on one noise draw of a photograph."""
    output:
        table=OUT / "experiments/cameraman-{photons}-{draw}.csv",
    log:
        OUT / "logs/experiments/cameraman-{photons}-{draw}.log",
    wildcard_constraints:
        draw=r"\d+",
    conda:
        "../../envs/environment.yaml"
    resources:
        gpu=USE_GPU,
        mem_mb=growing(1500),
        runtime=minutes(STUDY.resources.train_minutes),
    params:
        settings={name: settings_of(name) for name in ("parm", "noise2void")},
        code=script_code("cameraman"),
    script:
        "../scripts/cameraman.py"


rule spectra:
    """Measure how far the spectra of SCoRe's samples and raw ones are from the clean images'."""
    input:
        model=lambda w: PLAN.model(*score_model()),
        scans=[PLAN.scan(PLAN.main, case, MAIN_SCAN) for case in TESTED],
        references=[PLAN.case_file(PLAN.main, case, "reference.h5") for case in TESTED],
    output:
        table=OUT / "experiments/spectra.csv",
    log:
        OUT / "logs/experiments/spectra.log",
    conda:
        "../../envs/environment.yaml"
    resources:
        gpu=USE_GPU,
        mem_mb=growing(2000),
        runtime=minutes(STUDY.resources.denoise_minutes),
    params:
        recipe=lambda w: PLAN.denoiser(*score_model()),
        code=script_code("spectra"),
    script:
        "../scripts/spectra.py"


rule gather_experiments:
    input:
        EXPERIMENTS,
    output:
        table=OUT / "experiments.csv",
    log:
        OUT / "logs/experiments/gather.log",
    localrule: True
    conda:
        "../../envs/environment.yaml"
    script:
        "../scripts/gather_experiments.py"
