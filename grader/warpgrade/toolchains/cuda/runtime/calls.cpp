// The calls that take or fill a structure, and those that only the compiler makes.
#include <stdio.h>
#include <string.h>

#include <vector>

#include "channel.h"
#include "declarations.h"

using warpgrade::Word;

namespace {

template <class... Arguments>
Word forward_word(const char* name, Arguments... arguments) {
    fflush(stdout);
    return warpgrade::ask(warpgrade::CALL, name, {(Word)arguments...});
}

template <class... Arguments>
cudaError_t forward(const char* name, Arguments... arguments) {
    return cudaError_t(forward_word(name, arguments...));
}

cudaError_t refuse(const char* what) { return forward("refuse", what); }

cudaError_t launch(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                   cudaStream_t stream, bool cooperative) {
    return forward("cudaLaunchKernel", kernel, arguments, cooperative, grid.x, grid.y, grid.z,
                   block.x, block.y, block.z, shared_bytes, stream);
}

struct Configuration {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
};

// A stack, since working out one launch's arguments may launch another kernel.
std::vector<Configuration>& configurations() {
    thread_local auto* stack = new std::vector<Configuration>;
    return *stack;
}

char* corner(const cudaPitchedPtr& memory, const cudaPos& at, size_t slice) {
    return static_cast<char*>(memory.ptr) + ((at.z + slice) * memory.ysize + at.y) * memory.pitch + at.x;
}

template <class CopyRows>
cudaError_t copy_slices(const cudaMemcpy3DParms& copy, CopyRows copy_rows) {
    if (copy.srcArray || copy.dstArray) return refuse("cudaMemcpy3D with a cudaArray");
    cudaError_t status = cudaSuccess;
    for (size_t slice = 0; slice < copy.extent.depth && !status; ++slice) {
        status = copy_rows(corner(copy.dstPtr, copy.dstPos, slice), copy.dstPtr.pitch,
                           corner(copy.srcPtr, copy.srcPos, slice), copy.srcPtr.pitch,
                           copy.extent.width, copy.extent.height, copy.kind);
    }
    return status;
}

}  // namespace

extern "C" {

void** __cudaRegisterFatBinary(void** wrapper) {
    return reinterpret_cast<void**>(forward_word("__cudaRegisterFatBinary", wrapper[1]));
}

void __cudaRegisterFatBinaryEnd(void**) {}

void __cudaUnregisterFatBinary(void**) {}

void __cudaRegisterFunction(void** unit, const void* stub, char*, const char* symbol) {
    forward("__cudaRegisterFunction", unit, stub, symbol);
}

void __cudaRegisterVar(void** unit, void* shadow, char*, const char* symbol, int, size_t size) {
    forward("__cudaRegisterVar", unit, shadow, symbol, size);
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
    configurations().push_back({grid, block, shared_bytes, stream});
    return 0;
}

void __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, cudaStream_t* stream) {
    // A kernel that is called through a pointer, with no <<<>>>, gets an empty grid.
    Configuration top = {0, 0};
    if (!configurations().empty()) {
        top = configurations().back();
        configurations().pop_back();
    }
    *grid = top.grid, *block = top.block, *shared_bytes = top.shared_bytes, *stream = top.stream;
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
    return launch(kernel, grid, block, arguments, shared_bytes, stream, false);
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
    return launch(kernel, grid, block, arguments, shared_bytes, stream, true);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
    bool cooperative = false;
    for (unsigned i = 0; i < config->numAttrs; ++i) {
        const cudaLaunchAttribute& attribute = config->attrs[i];
        if (attribute.id == cudaLaunchAttributeCooperative) {
            cooperative = attribute.val.cooperative;
        } else if (attribute.id == cudaLaunchAttributeClusterDimension) {
            return refuse("cudaLaunchKernelEx with clusters");
        }
        // The others are hints, or allow an overlap that need not happen.
    }
    return launch(kernel, config->gridDim, config->blockDim, arguments, config->dynamicSmemBytes,
                  config->stream, cooperative);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* out, const void* kernel) {
    cudaError_t status = cudaSuccess;
    const auto get = [&](CUfunction_attribute attribute) {
        int value = 0;
        if (!status) status = forward("cudaFuncGetAttributes", &value, attribute, kernel);
        return value;
    };
    *out = {};
    out->maxThreadsPerBlock = get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    out->sharedSizeBytes = get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    out->constSizeBytes = get(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES);
    out->localSizeBytes = get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
    out->numRegs = get(CU_FUNC_ATTRIBUTE_NUM_REGS);
    out->ptxVersion = get(CU_FUNC_ATTRIBUTE_PTX_VERSION);
    out->binaryVersion = get(CU_FUNC_ATTRIBUTE_BINARY_VERSION);
    out->maxDynamicSharedSizeBytes = get(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    out->preferredShmemCarveout = get(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
    return status;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* out, int device) {
    *out = {};
    if (cudaError_t status = forward("cuDeviceGetName", out->name, sizeof out->name, device)) {
        return status;
    }
    forward("cuDeviceGetUuid", &out->uuid, device);
    forward("cuDeviceTotalMem", &out->totalGlobalMem, device);
    const auto get = [&](cudaDeviceAttr attribute) {
        int value = 0;
        cudaDeviceGetAttribute(&value, attribute, device);
        return value;
    };
#define FIELD(field, attribute) out->field = get(cudaDevAttr##attribute);
    FIELD(major, ComputeCapabilityMajor)
    FIELD(minor, ComputeCapabilityMinor)
    FIELD(multiProcessorCount, MultiProcessorCount)
    FIELD(warpSize, WarpSize)
    FIELD(clockRate, ClockRate)
    FIELD(memoryClockRate, MemoryClockRate)
    FIELD(memoryBusWidth, GlobalMemoryBusWidth)
    FIELD(l2CacheSize, L2CacheSize)
    FIELD(totalConstMem, TotalConstantMemory)
    FIELD(memPitch, MaxPitch)
    FIELD(textureAlignment, TextureAlignment)
    FIELD(maxThreadsPerBlock, MaxThreadsPerBlock)
    FIELD(maxThreadsDim[0], MaxBlockDimX)
    FIELD(maxThreadsDim[1], MaxBlockDimY)
    FIELD(maxThreadsDim[2], MaxBlockDimZ)
    FIELD(maxGridSize[0], MaxGridDimX)
    FIELD(maxGridSize[1], MaxGridDimY)
    FIELD(maxGridSize[2], MaxGridDimZ)
    FIELD(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor)
    FIELD(maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor)
    FIELD(regsPerBlock, MaxRegistersPerBlock)
    FIELD(regsPerMultiprocessor, MaxRegistersPerMultiprocessor)
    FIELD(sharedMemPerBlock, MaxSharedMemoryPerBlock)
    FIELD(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin)
    FIELD(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor)
    FIELD(reservedSharedMemPerBlock, ReservedSharedMemoryPerBlock)
    FIELD(deviceOverlap, GpuOverlap)
    FIELD(asyncEngineCount, AsyncEngineCount)
    FIELD(concurrentKernels, ConcurrentKernels)
    FIELD(streamPrioritiesSupported, StreamPrioritiesSupported)
    FIELD(cooperativeLaunch, CooperativeLaunch)
    FIELD(unifiedAddressing, UnifiedAddressing)
    FIELD(canMapHostMemory, CanMapHostMemory)
    FIELD(hostRegisterSupported, HostRegisterSupported)
    FIELD(managedMemory, ManagedMemory)
    FIELD(concurrentManagedAccess, ConcurrentManagedAccess)
    FIELD(globalL1CacheSupported, GlobalL1CacheSupported)
    FIELD(localL1CacheSupported, LocalL1CacheSupported)
    FIELD(kernelExecTimeoutEnabled, KernelExecTimeout)
    FIELD(integrated, Integrated)
    FIELD(ECCEnabled, EccEnabled)
    FIELD(computeMode, ComputeMode)
    FIELD(pciBusID, PciBusId)
    FIELD(pciDeviceID, PciDeviceId)
    FIELD(pciDomainID, PciDomainId)
#undef FIELD
    return cudaSuccess;
}

cudaError_t __warpgrade_copy_overruns(const void* target, const void* source, size_t size,
                                      cudaMemcpyKind kind, size_t target_room, size_t source_room) {
    return forward("overrun", target, source, size, kind, target_room, source_room);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* out, cudaExtent extent) {
    *out = {nullptr, 0, extent.width, extent.height};
    return cudaMallocPitch(&out->ptr, &out->pitch, extent.width, extent.height * extent.depth);
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr memory, int value, cudaExtent extent, cudaStream_t stream) {
    cudaError_t status = cudaSuccess;
    for (size_t slice = 0; slice < extent.depth && !status; ++slice) {
        status = cudaMemset2DAsync(corner(memory, {}, slice), memory.pitch, value, extent.width,
                                   extent.height, stream);
    }
    return status;
}

cudaError_t cudaMemset3D(cudaPitchedPtr memory, int value, cudaExtent extent) {
    return cudaMemset3DAsync(memory, value, extent, nullptr);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copy) { return copy_slices(*copy, cudaMemcpy2D); }

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream) {
    return copy_slices(*copy, [=](auto... rows) { return cudaMemcpy2DAsync(rows..., stream); });
}

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
    return {x, y, z, w, kind};
}

}  // extern "C"
