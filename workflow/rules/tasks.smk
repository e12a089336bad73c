from frequencyct.study.probes import CYLINDER, flattened


rule prepare_cylinder:
    """Prepare the water phantom with inserts."""
    output:
        prepared=PLAN.case_file(PLAN.main, CYLINDER, "prepared.h5"),
        reference=PLAN.case_file(PLAN.main, CYLINDER, "reference.h5"),
        scored=PLAN.case_file(PLAN.main, CYLINDER, "scored.json"),
    log:
        OUT / "logs/prepare/cylinder.log",
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=growing(3000),
        runtime=minutes(10),
    params:
        protocol=STUDY.protocol.model_dump(),
        pixels=STUDY.tasks.phantom_pixels,
        slices=PROBES.cylinder_slices,
        code=script_code("prepare_cylinder"),
    script:
        "../scripts/prepare_cylinder.py"


rule simulate_condition:
    """Draw one noisy scan with lesions, of the phantom, or on a flawed scanner."""
    input:
        prepared=PLAN.case_file("{dataset}", "{case}", "prepared.h5"),
        reference=PLAN.case_file("{dataset}", "{case}", "reference.h5"),
    output:
        scan=(str if STUDY.keep_scans else temp)(
            str(PLAN.scan("{dataset}", "{case}", "{acquisition}"))
        ),
    log:
        OUT / "logs/simulate/{dataset}/{case}/{acquisition}.log",
    wildcard_constraints:
        acquisition=r"draw\d+\+[^/]+",
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=minutes(5),
    params:
        recipe=lambda w: PROBES.recipe(w.case, w.acquisition),
        code=script_code("simulate_condition"),
    script:
        "../scripts/simulate_condition.py"


rule measure_tasks:
    """Measure one method's lesion detectability, noise spectra, resolution and HU accuracy."""
    input:
        lambda w: flattened(PROBES.task_files(w.variant)),
    output:
        table=OUT / "tasks/{variant}.csv",
    log:
        OUT / "logs/tasks/{variant}.log",
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=minutes(10),
    params:
        files=lambda w: PROBES.task_files(w.variant),
        lesion=STUDY.tasks.lesion.model_dump(),
        code=script_code("measure_tasks"),
    script:
        "../scripts/measure_tasks.py"


rule gather_tasks:
    input:
        [OUT / f"tasks/{name}.csv" for name in PROBES.methods(STUDY.tasks)],
    output:
        table=report(OUT / "tasks.csv", category="Data"),
    log:
        OUT / "logs/gather_tasks.log",
    localrule: True
    conda:
        "../../envs/environment.yaml"
    script:
        "../scripts/gather_tasks.py"


rule measure_robustness:
    """Score the chosen methods under a wrong photon count, a bowtie filter and detector blur."""
    input:
        lambda w: [
            row[key]
            for row in PROBES.robustness_files()
            for key in ("image", "reference")
        ],
    output:
        table=report(OUT / "robustness.csv", category="Data"),
    log:
        OUT / "logs/measure_robustness.log",
    conda:
        "../../envs/environment.yaml"
    resources:
        mem_mb=growing(1000),
        runtime=minutes(10),
    params:
        files=lambda w: PROBES.robustness_files(),
        code=script_code("measure_robustness"),
    script:
        "../scripts/measure_robustness.py"


rule tasks:
    """Make the tables and the plot of task-based image quality."""
    input:
        [OUT / f"tables/{name}.csv" for name in ("lesions", "transfer")],
        OUT / "figures/curves.pdf",


rule robustness:
    input:
        OUT / "tables/robustness.csv",
