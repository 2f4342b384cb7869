// Stops a copy that would overrun a host variable whose size the compiler knows, such as an array on
// the stack. That would otherwise crash later, and somewhere else.
#pragma once

extern "C" cudaError_t __warpgrade_copy_overruns(const void* target, const void* source, size_t size,
                                                 cudaMemcpyKind kind, size_t target_room,
                                                 size_t source_room);

// A call takes this overload, and a pointer to cudaMemcpy takes CUDA's own.
static inline cudaError_t cudaMemcpy(void* const target __attribute__((pass_object_size(0))),
                                     const void* const source __attribute__((pass_object_size(0))),
                                     size_t size, cudaMemcpyKind kind) {
    const size_t target_room = __builtin_object_size(target, 0);
    const size_t source_room = __builtin_object_size(source, 0);
    if (size > target_room || size > source_room) {
        return __warpgrade_copy_overruns(target, source, size, kind, target_room, source_room);
    }
    return (&cudaMemcpy)(target, source, size, kind);
}
