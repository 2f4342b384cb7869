"""Uses your function as a training program would."""

import torch
from submission import Snake

PLAIN, EXPANDED_GRADIENT, USED_TWICE = range(3)


def forward(x, alpha, y):
    y.copy_(Snake.apply(x, alpha))


def backward(x, alpha, dy, case, dx, dalpha):
    inputs = x.requires_grad_(), alpha.requires_grad_()
    y = Snake.apply(*inputs)
    if case == EXPANDED_GRADIENT:
        dy = dy[:, :1].expand_as(y)  # What y.sum(dim=1) sends back: a stride of 0.
    if case == USED_TWICE:
        Snake.apply(y, alpha)  # A later layer runs before this one's backward pass.
    for output, gradient in zip((dx, dalpha), torch.autograd.grad(y, inputs, dy), strict=True):
        output.copy_(gradient)
