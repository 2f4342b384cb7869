// Sends every other call to Warpgrade, which answers it or refuses it by name.
#include <stdio.h>

#include <type_traits>

#include "channel.h"
#include "declarations.h"

using warpgrade::Word;

namespace {

// The upper half of a register that holds an int is not defined.
template <class Parameter>
Word widened(Word raw) {
    if (sizeof(Parameter) > sizeof(int)) return raw;
    return std::is_unsigned_v<Parameter> ? Word(unsigned(raw)) : Word(int(raw));
}

template <class Result, class... Parameters>
Word forward(const char* name, Result (*)(Parameters...), const Word* raw) {
    Word words[warpgrade::MAX_WORDS];
    size_t count = 0;
    ((count < warpgrade::MAX_WORDS && (words[count] = widened<Parameters>(raw[count]), ++count)), ...);
    fflush(stdout);
    return warpgrade::ask(warpgrade::CALL, name, words, count);
}

}  // namespace

// Integers and pointers are all passed alike, so one signature serves for every call. Each is weak,
// so that calls.cpp can replace it.
#define WORDS(type) \
    type a, type b, type c, type d, type e, type f, type g, type h, type i, type j, type k, type l, \
        type m, type n
#define FORWARD(name)                                                   \
    __attribute__((weak)) Word forward_##name(WORDS(Word)) asm(#name);  \
    Word forward_##name(WORDS(Word)) {                                  \
        const Word raw[] = {WORDS()};                                   \
        return forward(#name, static_cast<decltype(&name)>(nullptr), raw); \
    }

// Written by `warpgrade install cuda`, from declarations.h.
#include "every_call.inc"
