"""A fully connected layer for inference alone."""

import torch
from torch import Tensor
from torch.nn import functional


class FrozenLinear:
    """Multiplies in `dtype`, and may end in a GELU."""

    def __init__(self, weight: Tensor, bias: Tensor, dtype: torch.dtype, *, gelu: bool = False) -> None:
        self.weight, self.bias, self.gelu, self.dtype = weight.to(dtype), bias.to(dtype), gelu, dtype
        # oneDNN lays the weights out once. It also uses AVX-512 on AMD's processors, where MKL does not.
        self.packed = weight.is_cpu and torch.backends.cpu.get_cpu_capability() == "AVX512" and _has_onednn()
        if self.packed:
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight.contiguous(), 256)

    def __call__(self, rows: Tensor) -> Tensor:
        rows = rows.to(self.dtype)
        if self.packed:
            activation, kind = ("gelu", "none") if self.gelu else ("none", "")
            result: Tensor = torch.ops.mkldnn._linear_pointwise(rows, self.weight, self.bias, activation, [], kind)
            return result
        result = functional.linear(rows, self.weight, self.bias)
        return functional.gelu(result) if self.gelu else result


def _has_onednn() -> bool:
    return all(hasattr(torch.ops.mkldnn, name) for name in ("_reorder_linear_weight", "_linear_pointwise"))
