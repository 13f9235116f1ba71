"""Squeaknet's optimiser. PyTorch's own Muon takes no convolutions."""

from collections.abc import Collection

import torch
from torch import Tensor

_WEIGHT_DECAY, _MOMENTUM, _MEMORY = 0.04, 0.95, 0.99


class Muon(torch.optim.Optimizer):
    """Kernels step along their orthogonalised momentum. Biases and the `heads` step as under Adam."""

    def __init__(self, network: torch.nn.Module, heads: Collection[torch.nn.Module]) -> None:
        last = {id(layer.weight) for layer in heads}
        kernels = [p for p in network.parameters() if p.ndim > 1 and id(p) not in last]
        others = [p for p in network.parameters() if p.ndim == 1 or id(p) in last]
        super().__init__([{"params": others}, {"params": kernels}], {})
        for weight in network.parameters():
            self.state[weight]["momentum"] = torch.zeros_like(weight)
        for weight in others:
            self.state[weight]["square"] = torch.zeros_like(weight)

    @torch.no_grad()
    def advance(self, rate: Tensor) -> None:
        others, kernels = (group["params"] for group in self.param_groups)
        for weight in others:
            momentum = self.state[weight]["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
            square = self.state[weight]["square"].lerp_(weight.grad.square(), 1 - _MEMORY)
            weight.addcmul_(momentum / square.sqrt().add_(1e-8), rate, value=-1)
        for kernel in kernels:
            momentum = self.state[kernel]["momentum"].lerp_(kernel.grad, 1 - _MOMENTUM)
            direction = _orthogonalised(kernel.grad.lerp_(momentum, _MOMENTUM).flatten(1))
            size = 0.2 * max(direction.shape) ** 0.5
            change = direction.reshape(kernel.shape).add(kernel, alpha=_WEIGHT_DECAY / size)
            kernel.addcmul_(change, rate, value=-size)
        self.zero_grad()


def _orthogonalised(matrix: Tensor) -> Tensor:
    """With its singular values brought near 1 by Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
        )
    return matrix
