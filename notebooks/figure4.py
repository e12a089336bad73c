# %% [markdown]
# # Figure 4: truncation, training and inference
#
# The network trains on samples clamped to [0, T], and is then applied to the whole range.

# %%
import numpy as np

from frequencyct.study.report.plots.banks import example_banks
from frequencyct.study.report.plots.example import Example
from frequencyct.study.report.plots.style import BLUE, ORANGE, new_figure, save_figure, show

# %% tags=["parameters"]
stem = ""
examples = []
recipe = {}

# %%
example = Example(**examples[0])
y = example.noisy
banks = example_banks(example.scan, recipe)
clamp = min(banks.clamp, y.max())
source, target = banks.samples[:, 0].numpy().clip(0, clamp)

# %%
figure, axes = new_figure(2, 3, 4.0, height_ratios=[1, 1.6])
show(axes[0, 0], source, (0, clamp), f"Input: mask sample, [0, {clamp:.2f}]", aspect="auto")
show(axes[0, 1], target, (0, clamp), f"Target: noise sample, [0, {clamp:.2f}]", aspect="auto")
for panel in axes[0, :2]:  # Saturated rays are as white as the page.
    panel.spines[:].set(visible=True, linewidth=0.4)
axes[0, 0].set(xlabel="Channel", ylabel="View")
axes[0, 1].set(xlabel="Channel")
axes[0, 2].plot(y[0], color=BLUE, label="Scan")
axes[0, 2].plot(target[0], color=ORANGE, label=f"T = {clamp:.2f}")
axes[0, 2].set(
    xlabel="Channel", ylabel="Line integral", title=f"{np.mean(y > clamp):.0%} of rays saturate"
)
axes[0, 2].legend(loc="center", handlelength=1)
before, after = example.image("fbp"), example.image("frequencyct")
show(axes[1, 0], before, example.window, f"FBP, {example.window_name}")
show(axes[1, 1], after, example.window, f"FrequencyCT, {example.window_name}")
reach = np.ptp(example.window) / 4
unit = "HU" if example.known.in_hu else "/mm"
show(axes[1, 2], before - after, (-reach, reach), f"Removed, ±{reach:.3g} {unit}", cmap="vlag")
save_figure(stem, figure)
