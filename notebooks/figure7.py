# %% [markdown]
# # Figure 7: every method on one slice
#
# Each tile has its PSNR and SSIM, a zoom, its error and its spectrum. Each case has a page.
# The pages after the first are coarser, to keep the paper small. `comparison` has them in full.

# %%
from frequencyct.study.report.plots.comparison import comparison_page
from frequencyct.study.report.plots.example import Example
from frequencyct.study.report.plots.style import save_figure

# %% tags=["parameters"]
stem = ""
examples = []
recipe = {}

# %%
pages = [
    comparison_page(Example(**example), spectra=True, dpi=150 if place else 300)
    for place, example in enumerate(examples)
]
save_figure(stem, *pages)
