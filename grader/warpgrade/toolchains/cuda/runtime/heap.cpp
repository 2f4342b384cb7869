// malloc, with an unreadable page after each block and freed blocks left unreadable. So the host's
// overruns and uses after free crash at their own line.
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "channel.h"

extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void __libc_free(void*);
}

namespace warpgrade {
namespace {

// Linux allows a process about 65,000 mappings, and a block takes two. Later blocks are ordinary.
constexpr size_t MAX_BLOCKS = 24576, MAX_SMALL_BLOCKS = 8192;
constexpr size_t ARENA_BYTES = size_t(1) << 37, ALIGNMENT = 16, FRAMES = 14;
// Above managed memory, and far below where a card's driver puts its allocations.
constexpr Word ARENA_HINT = Word(81) << 40;
// No host address is this high, and every address of the virtual GPU is.
constexpr Word DEVICE_ADDRESSES = Word(1) << 52;

// Warpgrade reads this, so keep it as `Block` in process.py.
struct Block {
    Word start, size, is_freed, allocated_at[FRAMES], freed_at[FRAMES];
};

Block blocks[MAX_BLOCKS];  // In order of address, since none is ever reused.
size_t block_count;
Word arena, unused, page;
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

Word round_up(Word size, Word unit) { return (size + unit - 1) / unit * unit; }

bool is_guarded(const void* pointer) {
    return arena && reinterpret_cast<Word>(pointer) - arena < ARENA_BYTES;
}

void* allocate_guarded(size_t size) {
    if (!arena || !size || size >= ARENA_BYTES) return nullptr;
    const Word pages = round_up(size, page);
    Block* block = nullptr;
    pthread_mutex_lock(&lock);
    if (block_count < (size < page ? MAX_SMALL_BLOCKS : MAX_BLOCKS) &&
        unused + pages + page < arena + ARENA_BYTES &&
        !mprotect(reinterpret_cast<void*>(unused), pages, PROT_READ | PROT_WRITE)) {
        block = &blocks[block_count];
        *block = {unused + pages - round_up(size, ALIGNMENT), size};
        unused += pages + page;
        ++block_count;
    }
    pthread_mutex_unlock(&lock);
    if (!block) return nullptr;
    backtrace(block->allocated_at, FRAMES);
    return reinterpret_cast<void*>(block->start);
}

// The live block that starts at `pointer`. Any other pointer ends the program.
Block& block_to_free(void* pointer) {
    const Word address = reinterpret_cast<Word>(pointer);
    Block* block = reinterpret_cast<Block*>(find_block(address));
    if (!block || block->start != address || block->is_freed) {
        ask(BAD_FREE, "", {address});
        _exit(1);
    }
    return *block;
}

}  // namespace

void start_guarding() {
    page = sysconf(_SC_PAGESIZE);
    void* const hint = reinterpret_cast<void*>(ARENA_HINT);
    void* reserved = mmap(hint, ARENA_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (reserved == MAP_FAILED) return;
    unused = reinterpret_cast<Word>(reserved) + page;
    arena = reinterpret_cast<Word>(reserved);
}

// The block whose pages hold `address`, or whose guard page does. 0 if there is none.
Word find_block(Word address) {
    if (!is_guarded(reinterpret_cast<void*>(address)) || address >= unused) return 0;
    const auto is_before = [](Word at, const Block& block) { return at < block.start / page * page; };
    Block* after = std::upper_bound(blocks, blocks + block_count, address, is_before);
    return after == blocks ? 0 : reinterpret_cast<Word>(after - 1);
}

}  // namespace warpgrade

using namespace warpgrade;

extern "C" void* malloc(size_t size) {
    void* guarded = allocate_guarded(size);
    return guarded ? guarded : __libc_malloc(size);
}

extern "C" void* calloc(size_t count, size_t size) {
    size_t bytes;
    void* guarded = __builtin_mul_overflow(count, size, &bytes) ? nullptr : allocate_guarded(bytes);
    return guarded ? guarded : __libc_calloc(count, size);
}

extern "C" void free(void* pointer) {
    if (!is_guarded(pointer) && reinterpret_cast<Word>(pointer) < DEVICE_ADDRESSES) {
        return __libc_free(pointer);
    }
    Block& block = block_to_free(pointer);
    block.is_freed = true;
    backtrace(block.freed_at, FRAMES);
    mmap(reinterpret_cast<void*>(block.start / page * page), round_up(block.size, page), PROT_NONE,
         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

extern "C" void* realloc(void* pointer, size_t size) {
    if (!pointer) return malloc(size);
    if (!is_guarded(pointer)) return __libc_realloc(pointer, size);
    const size_t kept = std::min<size_t>(block_to_free(pointer).size, size);
    void* moved = malloc(size);
    if (!moved) return nullptr;
    memcpy(moved, pointer, kept);
    free(pointer);
    return moved;
}
