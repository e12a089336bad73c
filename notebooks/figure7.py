# %% [markdown]
# # Figure 7: every method on one slice
#
# Each tile has its PSNR and SSIM, a zoom, its error and its spectrum. Each case has a page.

# %%
from frequencyct.study.report.plots.comparison import comparison_page
from frequencyct.study.report.plots.example import Example
from frequencyct.study.report.plots.style import save_figure

# %% tags=["parameters"]
stem = ""
examples = []
recipe = {}

# %%
save_figure(stem, *(comparison_page(Example(**example), spectra=True) for example in examples))
