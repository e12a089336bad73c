"""Which device a job runs on, and how much memory it takes."""

import os
import re
import resource
import sys

from frequencyct.scan import InputError


def cuda_devices() -> int:
    """How many GPUs this process may use."""
    import torch

    return torch.cuda.device_count()


def choose_device(request: str) -> str:
    """`auto` is a GPU if there is one. Asking for one that is not there is an error."""
    if request == "cpu":
        return request
    if request == "auto":
        return "cuda" if cuda_devices() else "cpu"
    if not (match := re.fullmatch(r"cuda(?::(\d+))?", request)):
        raise InputError(f"unknown device {request!r}: choose auto, cpu, cuda or cuda:N")
    if int(match[1] or 0) >= (count := cuda_devices()):
        raise InputError(f"the device {request} was asked for, but torch sees {count} CUDA devices")
    return request


def visible_gpus() -> list[str]:
    """This process's GPUs, as CUDA_VISIBLE_DEVICES would name each."""
    count, listed = cuda_devices(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return listed.split(",")[:count] if listed else [str(index) for index in range(count)]


def peak_megabytes() -> float:
    """Of this process, on the host."""
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
