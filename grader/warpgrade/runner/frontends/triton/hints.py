"""What to try after an error of Triton's compiler, by a pattern in its message."""

_CONSTANT = "Declare the size as a parameter of type tl.constexpr, such as BLOCK: tl.constexpr."
HINTS = {
    "must be a power of 2": (
        "Round the block up with triton.next_power_of_2, and mask the elements beyond the data."
    ),
    r"must be of type tl\.constexpr|must have type `constexpr": _CONSTANT,
    "Cannot access global variable": "Pass it to the kernel as a tl.constexpr parameter.",
    r"is not string": 'In a compiled kernel, print takes a label first, as in print("x", x).',
    r"keyword argument 'trans_[ab]'": "Transpose the operand itself, as in tl.dot(a, tl.trans(b)).",
    r"keyword argument '(boundary_check|padding_option)'": (
        "That is for a pointer from tl.make_block_ptr. Give any other a mask."
    ),
    r"has no attribute 'libdevice'|language\.math' has no attribute": (
        "Most such functions are in libdevice: from triton.language.extra import libdevice."
    ),
    r"Loop-carried variable": "Give it its final shape and type before the loop, as with tl.zeros.",
    r"incompatible dimensions|Cannot broadcast|Cannot make_shape_compatible": (
        "Add axes with [:, None] and [None, :], so that pointers, mask and values have one shape."
    ),
    r"Boolean value of Tensor with more than one value": (
        "An `if` needs one value for the whole program. To choose for each element, use tl.where."
    ),
    r"Value argument cannot be block type": (
        "One pointer takes one value. Reduce the block first, as with tl.sum, or add offsets."
    ),
    r"Input shapes should have": "Use larger blocks, and mask the elements beyond the data.",
    r"Unsupported ptr type": "Add the offsets to a tensor argument, as in x_ptr + offsets.",
    r"unsupported tensor index": (
        "A block cannot be indexed or sliced. Load the elements that you need, or pick them with "
        "tl.where."
    ),
    r"Unsupported function referenced|Did you forget to add @triton\.jit|must be real number": (
        "A kernel can call only triton.language and other functions that have @triton.jit."
    ),
    r"not supported in this architecture": "Kernels are compiled for an A100, which lacks it.",
}
