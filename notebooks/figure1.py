# %% [markdown]
# # Figure 1: self-supervised schemes in the projection domain
#
# How four families make an input and a target out of one noisy sinogram. Each panel is the same
# patch, less its smooth background.

# %%
import numpy as np
import torch
from scipy.ndimage import gaussian_filter

from frequencyct.methods.shared.diagonal_pairs import diagonal_halves
from frequencyct.study.report.plots.banks import example_banks
from frequencyct.study.report.plots.example import Example
from frequencyct.study.report.plots.style import ORANGE, colour_bar, new_figure, save_figure, show

# %% tags=["parameters"]
stem = ""
examples = []
recipe = {}

# %%
example = Example(**examples[0])
y, rng = example.noisy, np.random.default_rng(0)
views, channels = y.shape
patch = np.s_[views // 4 - 12 : views // 4 + 12, channels // 2 - 12 : channels // 2 + 12]
background = gaussian_filter(y, 6)
detail = (y - background)[patch]
hidden = rng.random(detail.shape) < 0.15
noise = (y - example.clean)[patch].std() * rng.standard_normal(detail.shape)
odd = np.indices(detail.shape)[0] % 2 == 1
banks = example_banks(example.scan, recipe)
schemes = {
    "Blind spot": [np.ma.array(detail, mask=mask) for mask in (hidden, ~hidden)],
    "Sub-sampling": [half.numpy() for half in diagonal_halves(torch.tensor(detail))],
    "Split views": [np.ma.array(detail, mask=mask) for mask in (odd, ~odd)],
    "Added noise": [detail + noise, detail],
    "FrequencyCT": [(bank[0].numpy() - background)[patch] for bank in banks.samples],
}

# %%
figure, axes = new_figure(2, 6, 2.35)
window = -3 * detail.std(), 3 * detail.std()
show(axes[0, 0], y, (0, y.max()), "Noisy sinogram", aspect="auto")
axes[0, 0].plot(channels // 2, views // 4, "s", color=ORANGE, fillstyle="none", markersize=5)
axes[0, 0].set(ylabel="View", box_aspect=1)
picture = show(axes[1, 0], detail, window, "The marked patch")
for column, (name, pair) in zip(axes.T[1:], schemes.items(), strict=True):
    for panel, data, role in zip(column, pair, ("input", "target"), strict=True):
        panel.set_facecolor(ORANGE)
        show(panel, data, window, f"{name}\n{role}" if role == "input" else role)
colour_bar(picture, axes, "Line integral, less background")
save_figure(stem, figure)
