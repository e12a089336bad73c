import re


wildcard_constraints:
    study=f"{re.escape(STUDY.study)}|{REDRAWN.name}(?:/[^/]+)?",


rule tabulate:
    """Write one table as CSV, Markdown, LaTeX and JSON."""
    input:
        small_tables,
        ROOT / "paper/published.csv",
        notebook=notebook("table_{name}"),
    output:
        report(OUT.parent / "{study}/tables/{name}.csv", category="Tables"),
        multiext(str(OUT.parent / "{study}/tables/{name}"), *TABLE_FORMATS[1:]),
    log:
        OUT.parent / "{study}/logs/notebooks/table_{name}.log",
        notebook=OUT.parent / "{study}/notebooks/table_{name}.ipynb",
    localrule: True
    conda:
        "../../envs/environment.yaml"
    params:
        parameters=lambda w: notebook_parameters(w, "tables"),
        code=lambda w: imported_digest(notebook(f"table_{w.name}")),
    script:
        "../scripts/run_notebook.py"


rule plot:
    """Draw one plot of the scores."""
    input:
        small_tables,
        notebook=notebook("{name}"),
    output:
        OUT.parent / "{study}/figures/{name}.pdf",
        report(OUT.parent / "{study}/figures/{name}.png", category="Figures"),
    log:
        OUT.parent / "{study}/logs/notebooks/{name}.log",
        notebook=OUT.parent / "{study}/notebooks/{name}.ipynb",
    wildcard_constraints:
        name="patients|leads|sweeps|convergence|curves",
    localrule: True
    conda:
        "../../envs/environment.yaml"
    params:
        parameters=lambda w: notebook_parameters(w, "figures"),
        code=lambda w: imported_digest(notebook(w.name)),
    script:
        "../scripts/run_notebook.py"


rule draw:
    """Draw a figure of one slice, such as our counterpart of one of the original paper's."""
    input:
        lambda w: files_of(EXAMPLES[w.name]),
        notebook=notebook("{name}"),
    output:
        OUT / "figures/{name}.pdf",
        report(OUT / "figures/{name}.png", category="Figures"),
    log:
        OUT / "logs/notebooks/{name}.log",
        notebook=OUT / "notebooks/{name}.ipynb",
    wildcard_constraints:
        name="|".join(sorted(EXAMPLES)),
    localrule: True
    conda:
        "../../envs/environment.yaml"
    params:
        parameters=figure_parameters,
        code=lambda w: imported_digest(notebook(w.name)),
    script:
        "../scripts/run_notebook.py"


rule paper:
    """Typeset the paper or, for another subject, the comparison report."""
    input:
        [OUT / name for name in SMALL_TABLES],
        [OUT / f"tables/{name}.json" for name in TABLES],
        [OUT / f"figures/{name}.pdf" for name in FIGURES + PLOTS],
        hypotheses=HYPOTHESES,
        sources=sorted((ROOT / "paper").glob("*.*")),
    output:
        pdf=report(OUT / f"{DOCUMENT}.pdf", category="Paper"),
    log:
        OUT / "logs/paper.log",
    localrule: True
    conda:
        "../../envs/environment.yaml"
    params:
        pages={name: len(EXAMPLES.get(name, [name])) for name in FIGURES + PLOTS},
        code=script_code("paper"),
    script:
        "../scripts/paper.py"


for figure in sorted([*EXAMPLES, *PLOTS]):

    rule:
        name:
            figure
        input:
            OUT / f"figures/{figure}.pdf",
