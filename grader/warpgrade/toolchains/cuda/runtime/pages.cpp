// The pages of managed and pinned memory, which Warpgrade maps and protects.
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "channel.h"

namespace warpgrade {
namespace {

constexpr int ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS;

struct Range {
    Word start, end;
} ever_protected[4096];
size_t range_count;

// A system call fails on a protected page instead of faulting, so touch the pages first.
void touch(const void* buffer, size_t size, bool writing) {
    const Word start = reinterpret_cast<Word>(buffer), page = sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < range_count; ++i) {
        const Word end = std::min(ever_protected[i].end, start + size);
        if (start < ever_protected[i].start) continue;
        for (Word at = start; at < end; at = (at | (page - 1)) + 1) {
            volatile char* byte = reinterpret_cast<char*>(at);
            const char value = *byte;
            if (writing) *byte = value;
        }
    }
}

}  // namespace

Word map_pages(Word size, Word address) {
    const Word margin = address ? 0 : sysconf(_SC_PAGESIZE);
    if (size + 2 * margin < size) return 0;
    void* pages = mmap(reinterpret_cast<void*>(address), size + 2 * margin, PROT_NONE, ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return 0;
    char* start = static_cast<char*>(pages) + margin;
    const bool is_in_place = !address || reinterpret_cast<Word>(pages) == address;
    if (is_in_place && !mprotect(start, size, PROT_READ | PROT_WRITE)) {
        return reinterpret_cast<Word>(start);
    }
    munmap(pages, size + 2 * margin);
    return 0;
}

void retire_pages(Word address, Word size) {
    mmap(reinterpret_cast<void*>(address), size, PROT_NONE, ANONYMOUS | MAP_FIXED, -1, 0);
}

void protect_pages(Word address, Word size, Word access) {
    const auto covers = [=](Range range) { return range.start <= address && address < range.end; };
    const bool is_known = std::any_of(ever_protected, ever_protected + range_count, covers);
    if (!is_known && range_count < std::size(ever_protected)) {
        ever_protected[range_count++] = {address, address + size};
    }
    mprotect(reinterpret_cast<void*>(address), size, access);
}

}  // namespace warpgrade

using warpgrade::touch;

extern "C" {

size_t __real_fread(void*, size_t, size_t, FILE*);
size_t __real_fwrite(const void*, size_t, size_t, FILE*);
ssize_t __real_read(int, void*, size_t);
ssize_t __real_write(int, const void*, size_t);

size_t __wrap_fread(void* buffer, size_t size, size_t count, FILE* file) {
    touch(buffer, size * count, true);
    return __real_fread(buffer, size, count, file);
}

size_t __wrap_fwrite(const void* buffer, size_t size, size_t count, FILE* file) {
    touch(buffer, size * count, false);
    return __real_fwrite(buffer, size, count, file);
}

ssize_t __wrap_read(int file, void* buffer, size_t size) {
    touch(buffer, size, true);
    return __real_read(file, buffer, size);
}

ssize_t __wrap_write(int file, const void* buffer, size_t size) {
    touch(buffer, size, false);
    return __real_write(file, buffer, size);
}

}  // extern "C"
