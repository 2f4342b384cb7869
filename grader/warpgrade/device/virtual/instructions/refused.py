"""What C++ programs ask for and the virtual GPU lacks, named as the program's author knows it."""

from warpgrade.device.ptx.syntax import Instruction
from warpgrade.device.virtual.instructions.control import refuse
from warpgrade.device.virtual.instructions.table import Opcode, lowering
from warpgrade.device.virtual.ir.builder import Builder
from warpgrade.device.virtual.ir.costs import MEMORY
from warpgrade.device.virtual.runtime.names import source_name

# A kernel's own allocations would escape the ledger, and so the budgets on device memory.
_HEAP = "inside a kernel. Allocate with cudaMalloc on the host, and pass the pointer"
_NESTED_LAUNCH = "a launch from inside a kernel. Launch it from the host"
_RUNTIME_FUNCTIONS = {
    "malloc": f"malloc or new {_HEAP}",
    "free": f"free or delete {_HEAP}",
    "cudaGetParameterBuffer": _NESTED_LAUNCH,
    "cudaLaunchDevice": _NESTED_LAUNCH,
}


def refuse_missing_function(out: Builder, symbol: str) -> None:
    name = (source_name(symbol) or symbol)[:60]
    elsewhere = (
        f"a call to {name}, which is not defined in the kernel's own file. Define each __device__ "
        "function there, or in a header that it includes"
    )
    refuse(out, _RUNTIME_FUNCTIONS.get(symbol.removesuffix("V2"), elsewhere))


@lowering("tex tld4 txq suld sust sured suq", cost=MEMORY)
def texture(out: Builder, op: Opcode, instruction: Instruction) -> None:
    kind = "textures" if op.name.startswith("t") else "surfaces"
    refuse(out, f"{kind} (the instruction {op.name}). Use an ordinary array in global memory")
