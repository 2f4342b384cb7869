// How a program talks to Warpgrade. The other end is runner/frontends/cuda/process.py.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace warpgrade {

using Word = uint64_t;

enum Kind : Word { HELLO, IDLE, CALL, DONE, SIGNAL, BAD_FREE, ABORT, EXIT, WHERE };

constexpr size_t MAX_WORDS = 14;

// Sends a message with a backtrace, carries out Warpgrade's commands, and returns its answer.
Word ask(Kind kind, const char* name, const Word* words, size_t count);

inline Word ask(Kind kind, const char* name, std::initializer_list<Word> words) {
    return ask(kind, name, words.begin(), words.size());
}

// Sends a message with a backtrace, and does not wait.
void tell(Kind kind);

// Fills `frames` with the addresses of the running calls, innermost first.
void backtrace(Word* frames, size_t capacity);

// For a signal handler: abandons a copy that Warpgrade asked for, if one has just faulted.
void abandon_copy(Word address);

// From pages.cpp. With no address, pages are mapped anywhere, between two unreadable ones.
Word map_pages(Word size, Word address);
// Frees pages but keeps their addresses, so that a later use crashes.
void retire_pages(Word address, Word size);
void protect_pages(Word address, Word size, Word access);

// From heap.cpp.
void start_guarding();
Word find_block(Word address);

}  // namespace warpgrade
