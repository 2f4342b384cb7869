"""The virtual GPU: runs PTX on the CPU, a warp at a time, with checks and exact counters.

Each layer imports only from those before it:

    jit           a small language that emits LLVM vector code, and the cache of what it compiles
    machine       the interpreter's core: state, scheduling, addressing and memory counters
    ir            a kernel as basic blocks of steps, and as a linked program
    runtime       what Python knows of a running kernel: memory, the launch, a stopped warp
    detectors     one file for each kind of fault
    instructions  one file for each family of PTX instructions: meaning and cost
    compiler      lowers and links a parsed kernel
    launch        runs a launch's blocks, and calls the detectors
    profile       counters, modelled time and avoidable costs of a finished launch
    backend       the device's interface
"""
