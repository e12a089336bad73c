# %% [markdown]
# # FrequencyCT's lead over every rival
#
# Each lead has its adjusted interval. A baseline's two domains share a line.

# %%
from matplotlib.lines import Line2D

from frequencyct.study.report.cells import without_domain
from frequencyct.study.report.paired_tables import leads
from frequencyct.study.report.plots.style import BLUE, GREY, ORANGE, new_figure, save_figure
from frequencyct.study.report.results import Results
from frequencyct.study.report.rule import MARGIN_DB

# %% tags=["parameters"]
stem = ""
folder = ""

# %%
results = Results(folder)
variants = results.variants()
found = {name: lead for name, lead in leads(results).items() if lead.patients and name != "fbp"}
groups = {"The paper's baselines": {}, "Other methods": {}}
for name in sorted(found, key=lambda name: (variants[name].get("weaker", False), found[name].mean)):
    variant = variants[name]
    group = "The paper's baselines" if variant["role"] == "baseline" else "Other methods"
    groups[group].setdefault(without_domain(variant), []).append(name)
STYLES = {
    "sinogram": dict(color=BLUE, marker="o", label="Works on the sinogram"),
    "image": dict(color=ORANGE, marker="s", label="Works on the image"),
}
EXTERNAL = dict(color=GREY, marker="D")

# %%
lines = max(map(len, groups.values()))
figure, panels = new_figure(1, 2, 0.85 + 0.14 * max(lines, 4))
for axes, (title, rows) in zip(panels, groups.items(), strict=True):
    axes.axvspan(-MARGIN_DB, MARGIN_DB, color="0.92", linewidth=0)
    axes.axvline(0, color="black", linewidth=0.6)
    for place, names in enumerate(rows.values()):
        for name in names:
            lead, style = found[name], STYLES.get(variants[name].get("domain"), EXTERNAL)
            axes.plot([lead.low, lead.high], [place] * 2, color=style["color"])
            axes.plot(lead.mean, place, **style)
    axes.set(yticks=range(len(rows)), yticklabels=list(rows), ylim=(max(len(rows), 1) - 0.4, -0.6))
    axes.set(title=title, xlabel="FrequencyCT's lead in PSNR (dB)")
    axes.grid(axis="y", linewidth=0.3)
marks = [Line2D([], [], **style) for style in STYLES.values()]
figure.legend(handles=marks, loc="outside lower center", ncols=2)
save_figure(stem, figure)
