import torch
from submission import RMSNorm


def forward(x, weight, y):
    y.copy_(RMSNorm.apply(x, weight))


def backward(x, weight, dy, dx, dweight):
    x, weight = x.requires_grad_(), weight.requires_grad_()
    gradients = torch.autograd.grad(RMSNorm.apply(x, weight), (x, weight), dy)
    dx.copy_(gradients[0])
    dweight.copy_(gradients[1])
