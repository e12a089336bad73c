# %% [markdown]
# # Figure 4: truncation, training and inference
#
# The network trains on samples clamped to [0, T], and is then applied to the whole range.

# %%
import numpy as np

from frequencyct.plots.banks import example_banks
from frequencyct.plots.example import Example
from frequencyct.plots.style import BLUE, ORANGE, colour_bar, new_figure, save_figure, show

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
figure, axes = new_figure(2, 3, 3.9, height_ratios=[1, 1.45])
show(axes[0, 0], source, (0, clamp), "Input: mask sample", aspect="auto")
picture = show(axes[0, 1], target, (0, clamp), "Target: noise sample", aspect="auto")
colour_bar(picture, axes[0, 1], "Line integral")
axes[0, 0].set(ylabel="View")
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
picture = show(axes[1, 2], before - after, (-reach, reach), "What was removed", cmap="vlag")
colour_bar(picture, axes[1, 2], "HU" if example.known.in_hu else "1/mm")
save_figure(stem, figure)
