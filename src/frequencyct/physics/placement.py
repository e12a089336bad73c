"""Data that are NumPy arrays on the CPU, and torch tensors on any other device.

The two libraries share most names, so one function can serve both. On the CPU, NumPy and SciPy are
the faster, and they spare a method that has no network the import of torch.
"""

import sys
from typing import Any

import numpy as np
import scipy.fft

Placed = Any
"""A NumPy array or a torch tensor."""


def on_host(data: Placed) -> bool:
    return isinstance(data, np.ndarray | np.generic)


def library(data: Placed) -> Any:
    return np if on_host(data) else sys.modules["torch"]


def fft_library(data: Placed) -> Any:
    return scipy.fft if on_host(data) else library(data).fft


def to_device(array: np.ndarray, device: Any) -> Placed:
    if str(device) == "cpu":
        return array
    import torch

    return torch.from_numpy(array.copy()).to(device)


def beside(array: np.ndarray, other: Placed) -> Placed:
    """Put an array where the other data are."""
    return to_device(array, other.device)


def to_host(data: Placed) -> np.ndarray:
    return data.numpy(force=True) if hasattr(data, "detach") else np.asarray(data)
