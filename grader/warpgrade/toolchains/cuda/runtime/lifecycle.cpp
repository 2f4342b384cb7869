// The start of a program, and every way in which it can end.
#include <cxxabi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include <exception>
#include <typeinfo>

#include "channel.h"

extern "C" {
extern char __ehdr_start[], __start_warpgrade_managed[], __stop_warpgrade_managed[];
__attribute__((weak)) int __real_main(int, char**, char**);
__attribute__((weak)) void __warpgrade_solve(void** arguments);
[[noreturn]] void __real_exit(int);
}

namespace warpgrade {
namespace {

// Linked last, so that nothing else shares a page with the last managed variable.
__attribute__((section("warpgrade_managed"), aligned(4096), used, retain)) char managed_end;

template <class Pointer>
Word word(Pointer pointer) {
    return reinterpret_cast<Word>(pointer);
}

char* demangle(const char* symbol) { return abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr); }

// Keeps what was printed before a crash. The crash may have left the stream locked.
void flush_output() {
    if (ftrylockfile(stdout)) return;
    fflush(stdout);
    funlockfile(stdout);
}

[[noreturn]] void abort_with(const char* cause, const char* text = "", const char* type = "") {
    flush_output();
    ask(ABORT, cause, {word(text), word(type)});
    _exit(1);
}

void on_fault(int signal, siginfo_t* info, void* context) {
    abandon_copy(word(info->si_addr));
    const mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
#ifdef __x86_64__
    const Word registers = word(machine.gregs), count = 16;
    const Word stack = machine.gregs[REG_RSP];
#else
    const Word registers = word(machine.regs), count = 31;
    const Word stack = machine.sp;
#endif
    const Word address = word(info->si_addr);
    // Warpgrade answers 1 once it has made managed memory usable, and the instruction runs again.
    if (ask(SIGNAL, "", {Word(signal), Word(info->si_code), address, stack, registers, count})) return;
    flush_output();
    _exit(1);
}

void on_uncaught_exception() {
    const std::type_info* type = abi::__cxa_current_exception_type();
    if (!type) abort_with("abort");
    try {
        throw;
    } catch (const std::exception& error) {
        abort_with("exception", error.what(), demangle(type->name()));
    } catch (...) {
        abort_with("exception", "", demangle(type->name()));
    }
}

void handle_signals() {
    // A stack of its own, so that the handler still runs when the program's has overflowed.
    static char spare_stack[1 << 18];
    const stack_t spare = {spare_stack, 0, sizeof spare_stack};
    sigaltstack(&spare, nullptr);
    struct sigaction action = {};
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT}) {
        sigaction(fault, &action, nullptr);
    }
    signal(SIGURG, [](int) { tell(WHERE); });
}

// Runs before the program's own constructors, which may already call CUDA.
__attribute__((constructor(101))) void start() {
    handle_signals();
    std::set_terminate(on_uncaught_exception);
    start_guarding();
    // In the order of `Runtime` in process.py.
    ask(HELLO, "",
        {word(__ehdr_start), word(__start_warpgrade_managed), word(__stop_warpgrade_managed),
         word(map_pages), word(retire_pages), word(protect_pages), word(malloc),
         word(free), word(strlen), word(find_block), word(demangle)});
}

}  // namespace
}  // namespace warpgrade

using namespace warpgrade;

extern "C" int __wrap_main(int count, char** arguments, char** environment) {
    if (!__warpgrade_solve && !__real_main) abort_with("no main");
    if (!__warpgrade_solve) return __real_main(count, arguments, environment);
    while (true) {
        fflush(stdout);
        __warpgrade_solve(reinterpret_cast<void**>(ask(IDLE, "", {})));
    }
}

extern "C" void __wrap_exit(int status) {
    ask(EXIT, "", {Word(status)});
    __real_exit(status);
}

// The C library's versions signal the process, which a sandbox forbids.
extern "C" void __wrap_abort() { abort_with("abort"); }

extern "C" void __wrap___assert_fail(const char* condition) { abort_with("assertion", condition); }
