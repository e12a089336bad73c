import re

from frequencyct.study.plan import LABELLED_SET, TRAINING_SET

LEARNED = [re.escape(name) for name, v in PLAN.variants.items() if v.method.learned()]


rule train:
    """Fit a method to a whole scan, or to other patients' scans."""
    input:
        scans=lambda w: [
            PLAN.scan(w.dataset, case, w.acquisition)
            for case in PLAN.group_cases(w.dataset, w.group)
        ],
        references=lambda w: [
            PLAN.case_file(w.dataset, case, "reference.h5")
            for case in PLAN.group_cases(w.dataset, w.group)
            if w.group == LABELLED_SET
        ],
    output:
        model=PLAN.model("{dataset}", "{group}", "{acquisition}", "{variant}"),
    log:
        OUT / "logs/train/{dataset}/{group}/{acquisition}/{variant}.log",
    benchmark:
        OUT / "benchmarks/train/{dataset}/{group}/{acquisition}/{variant}.tsv"
    priority: 1
    conda:
        "../../envs/environment.yaml"
    threads: STUDY.resources.threads
    resources:
        gpu=USE_GPU,
        mem_mb=growing(STUDY.resources.train_mem_mb),
        runtime=minutes(STUDY.resources.train_minutes),
    params:
        recipe=lambda w: PLAN.denoiser(w.dataset, w.group, w.acquisition, w.variant),
        one_case=lambda w: w.group not in (LABELLED_SET, TRAINING_SET),
        code=method_code,
    script:
        "../scripts/train.py"


rule denoise:
    """Fit a network to each slice of a case, or apply a trained one, and reconstruct."""
    input:
        scan=PLAN.scan("{dataset}", "{case}", "{acquisition}"),
        scored=rules.prepare.output.scored,
        model=model_of,
    output:
        image=PLAN.image("{dataset}", "{case}", "{acquisition}", "{variant}"),
    log:
        OUT / "logs/denoise/{dataset}/{case}/{acquisition}/{variant}.log",
    benchmark:
        OUT / "benchmarks/denoise/{dataset}/{case}/{acquisition}/{variant}.tsv"
    wildcard_constraints:
        variant="|".join(LEARNED) or "(?!)",  # An empty pattern would allow any name.
    conda:
        "../../envs/environment.yaml"
    threads: STUDY.resources.threads
    resources:
        gpu=USE_GPU,
        mem_mb=growing(STUDY.resources.denoise_mem_mb),
        runtime=minutes(STUDY.resources.denoise_minutes),
    params:
        recipe=lambda w: PLAN.denoiser(w.dataset, w.case, w.acquisition, w.variant),
        code=method_code,
    script:
        "../scripts/denoise.py"


use rule denoise as denoise_classical with:
    wildcard_constraints:
        variant=f"(?!(?:{'|'.join(LEARNED)})\\.(?:h5|log|tsv)$)[^/]+",
    resources:
        gpu=0,
        mem_mb=growing(1500),
        runtime=minutes(STUDY.resources.denoise_minutes),
