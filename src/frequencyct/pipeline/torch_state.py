"""Setting aside the caller's settings of torch, so that they cannot break or change a result."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any


@contextmanager
def plain_torch(device: str) -> Iterator[None]:
    """Run a block with gradients, in full float32 precision, and with repeatable convolutions.

    TF32 is off because it rounds a line integral by as much as its noise. The caller's settings
    are restored afterwards.
    """
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):  # Until it is imported, it has its defaults.
            _use_default_modes(stack, torch)
            _use_default_precision(stack, torch)
            if device != "cpu":
                _use_exact_convolutions(stack, torch.backends.cudnn)
        yield


def _override(stack: ExitStack, owner: Any, name: str, value: object) -> None:
    before = getattr(owner, name)
    if before != value:
        stack.callback(setattr, owner, name, before)
        setattr(owner, name, value)


def _use_default_modes(stack: ExitStack, torch: Any) -> None:
    stack.enter_context(torch.inference_mode(False))
    stack.enter_context(torch.enable_grad())
    for kind in "cpu", "cuda":
        if torch.is_autocast_enabled(kind):
            stack.enter_context(torch.autocast(kind, enabled=False))
    if torch.get_default_device().type != "cpu":
        stack.enter_context(torch.device("cpu"))
    stack.callback(torch.set_default_dtype, torch.get_default_dtype())
    torch.set_default_dtype(torch.float32)
    _override(stack, torch.backends.mkldnn, "enabled", True)


def _use_default_precision(stack: ExitStack, torch: Any) -> None:
    """Clear each precision setting.

    One that is unset reports its parent's value. Parents are cleared first, so that restoring it
    does not make that value its own.
    """
    backends = torch.backends
    parents = backends, backends.cudnn
    products = backends.cuda.matmul, backends.mkldnn.matmul
    for setting in *parents, backends.mkldnn.conv, backends.mkldnn.rnn:
        _override(stack, setting, "fp32_precision", "none")
    for setting in products:  # The older function below writes both of these.
        stack.callback(setattr, setting, "fp32_precision", setting.fp32_precision)
        setting.fp32_precision = "none"
    stack.callback(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
    torch.set_float32_matmul_precision("highest")


def _use_exact_convolutions(stack: ExitStack, cudnn: Any) -> None:
    _override(stack, cudnn, "enabled", True)
    _override(stack, cudnn, "benchmark", False)
    _override(stack, cudnn, "deterministic", True)
    for setting in cudnn, cudnn.conv:
        _override(stack, setting, "fp32_precision", "ieee")
