"""Two stand-ins for a GPU. Both pass for torch's `meta` device, and use private parts of torch.

`pretend_gpu` computes real values on the CPU, under CUDA's rules. `hollow_gpu` computes nothing,
and counts memory. Neither says anything of real kernels, their workspaces or their speed.
"""

import weakref
from contextlib import contextmanager
from unittest import mock

import numpy as np
import safetensors
import torch
import torch.fx.experimental._config
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

DEVICE, CPU = torch.device("meta"), torch.device("cpu")
INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}
ATOMIC = {
    *("index_add", "index_add_", "scatter_add", "scatter_add_", "scatter_reduce", "put_"),
    *("bincount", "histc", "cumsum", "grid_sampler_2d_backward", "_adaptive_avg_pool2d_backward"),
    *("upsample_bilinear2d_backward", "upsample_bicubic2d_backward", "upsample_linear1d_backward"),
    *("replication_pad2d_backward", "reflection_pad2d_backward", "adaptive_max_pool2d_backward"),
}
"""On CUDA these add floats in an order that varies, says `torch.use_deterministic_algorithms`."""


def tensors_in(*trees):
    return [leaf for leaf in tree_leaves(trees) if isinstance(leaf, torch.Tensor)]


def on_device(device):
    return device is not None and torch.device(device) == DEVICE


class DeviceTensor(torch.Tensor):
    """Says that it is on the device, and keeps its values in a CPU tensor."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        layout = dict(strides=values.stride(), storage_offset=values.storage_offset())
        tensor = cls._make_wrapper_subclass(
            cls, values.shape, dtype=values.dtype, device=DEVICE, **layout
        )
        tensor.on_host = values
        return tensor

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        return compute(func, args, kwargs or {})

    def __deepcopy__(self, memo):
        twin = self.detach().clone().requires_grad_(self.requires_grad)
        twin._is_param = getattr(self, "_is_param", False)
        return twin


def check_rules(name, args, tensors):
    host = [t for t in tensors if t.ndim and not isinstance(t, DeviceTensor)]
    indexed = name in INDEXING and isinstance(args[0], DeviceTensor)
    if host and name != "copy_" and not (indexed and not any(t.is_floating_point() for t in host)):
        raise RuntimeError(f"{name} mixes tensors on the host and on the device")
    if name in ATOMIC and any(t.is_floating_point() for t in tensors):
        raise RuntimeError(f"{name} gives a different sum on each run")
    for alike in zip(*args[:4], strict=True) if name.startswith("_fused_adam") else ():
        if len({(t.stride(), t.dtype) for t in alike}) > 1:
            raise RuntimeError("the fused step needs a parameter's tensors to share a layout")


def compute(func, args, kwargs):
    tensors, target = tensors_in(args, kwargs), kwargs.get("device")
    if any(isinstance(t, DeviceTensor) for t in tensors):
        check_rules(func.overloadpacket.__name__, args, tensors)
    elif not on_device(target):
        return func(*args, **kwargs)
    plain, options = tree_map_only(DeviceTensor, lambda t: t.on_host, (args, kwargs))
    result = func(*plain, **options | ({"device": CPU} if target else {}))
    if target and not on_device(target):
        return result
    if torch.Tag.inplace_view in func.tags:
        return return_and_correct_aliasing(func, args, kwargs, DeviceTensor(result))
    if func._schema.is_mutable and isinstance(result, torch.Tensor):
        return kwargs.get("out", args[0])
    return tree_map_only(torch.Tensor, DeviceTensor, result)


class Computing(TorchDispatchMode):
    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        return compute(func, args, kwargs or {})


class Counting(TorchDispatchMode):
    """Follows the bytes of the live tensors on the device. Whatever is read from them is one."""

    def __init__(self):
        super().__init__()
        self.live, self.peak = {}, 0

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, func.overloadpacket.__name__
        if any(t.is_meta for t in tensors_in(args[:1])):
            if name == "_local_scalar_dense":
                return torch.ones((), dtype=args[0].dtype).item()
            if name == "binomial":  # It has no version for this device.
                func, args, kwargs = torch.ops.aten.clone.default, args[:1], {}
            if name == "_to_copy" and kwargs.get("device") == CPU:
                return torch.ones(args[0].shape, dtype=args[0].dtype)
        with torch.fx.experimental._config.patch(meta_nonzero_assume_all_nonzero=True):
            result = func(*args, **kwargs)
        for storage in (t.untyped_storage() for t in tensors_in(result) if t.is_meta):
            if id(storage) not in self.live:
                self.live[id(storage)] = storage.nbytes()
                weakref.finalize(storage, self.live.pop, id(storage))
                self.peak = max(self.peak, sum(self.live.values()))
        return result


class Generator(torch.Generator):
    def __new__(cls, device="cpu"):
        return super().__new__(cls)

    def __init__(self, device="cpu"):
        self._device = torch.device(device)

    device = property(lambda self: self._device)


class Crossings(TorchFunctionMode):
    """The ways between host and device that torch takes without dispatching an operation."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, tensor = kwargs or {}, torch.Tensor
        generator, far = kwargs.get("generator"), on_device(kwargs.get("device"))
        if generator is not None and on_device(generator.device) != far:
            raise RuntimeError("a generator is on another device than its draws")
        if func in (torch.tensor, torch.as_tensor) and far:
            return func(*args, **kwargs | {"device": CPU}).to(DEVICE)
        if args and isinstance(args[0], tensor) and args[0].is_meta:
            if func is tensor.new_tensor:
                return torch.tensor(args[1], dtype=args[0].dtype).to(DEVICE)
            if func is tensor.tolist or (func is tensor.numpy and kwargs.get("force")):
                with torch.utils._python_dispatch._disable_current_modes():
                    values = getattr(args[0], "on_host", None)
                    if values is None:
                        values = torch.ones(args[0].shape, dtype=args[0].dtype)
                    return func(values.detach().clone())
            if func in (tensor.numpy, tensor.__array__):
                raise TypeError("a tensor on the device cannot become a NumPy array")
            if func is tensor.__getitem__:
                args = args[0], tree_map_only(np.ndarray, torch.from_numpy, args[1])
        return func(*args, **kwargs)


@contextmanager
def _as_a_gpu(mode):
    open_on_host = safetensors.safe_open

    @contextmanager
    def safe_open(path, framework, device):
        with open_on_host(path, framework, "cpu") as file:
            yield mock.Mock(keys=file.keys, get_tensor=lambda key: file.get_tensor(key).to(device))

    with (
        mock.patch("torch.Generator", Generator),
        mock.patch("torch.cuda.mem_get_info", lambda device: (2**33, 2**33)),
        mock.patch("safetensors.safe_open", safe_open),
        Crossings(),
        mode,
    ):
        yield mode


def pretend_gpu():
    return _as_a_gpu(Computing())


def hollow_gpu():
    """Yields an object whose `peak` is the most bytes that were on the device at once."""
    return _as_a_gpu(Counting())
