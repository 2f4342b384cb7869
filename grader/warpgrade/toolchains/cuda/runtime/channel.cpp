// Messages to Warpgrade, and the commands with which it reads, writes and calls into this process.
#include "channel.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

namespace warpgrade {
namespace {

constexpr size_t MAX_FRAMES = 64;
constexpr Word PAGE = 4096;

// Shorter than PIPE_BUF, so it is written whole even from a signal handler.
struct Message {
    Word kind, thread, count, words[MAX_WORDS];
    char name[80];
    Word frames[MAX_FRAMES];
};

enum Action : Word { RETURN, READ, WRITE, INVOKE };

struct Command {
    Word action, target, words[3];
};

// One thread talks at a time. It may ask again, from a callback.
pthread_mutex_t turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
thread_local sigjmp_buf* copying;
thread_local Word bad_address;

int descriptor(const char* variable) {
    const char* number = getenv(variable);
    return number ? atoi(number) : -1;
}

template <class Transfer>
void transfer_all(Transfer transfer, int pipe, void* data, size_t size) {
    for (char* rest = static_cast<char*>(data); size;) {
        const ssize_t moved = transfer(pipe, rest, size);
        if (moved < 0 && errno == EINTR) continue;
        if (moved <= 0) _exit(1);  // Warpgrade has finished with this process.
        rest += moved;
        size -= moved;
    }
}

void send(void* data, size_t size) {
    static const int pipe = descriptor("WARPGRADE_MESSAGES");
    transfer_all(write, pipe, data, size);
}

void receive(void* data, size_t size) {
    static const int pipe = descriptor("WARPGRADE_COMMANDS");
    transfer_all(read, pipe, data, size);
}

void reply(Word result, Word detail = 0) {
    Message done = {DONE, 0, 2, {result, detail}};
    send(&done, sizeof done);
}

// Touches every page of a range, and replies with whether that worked and where it did not.
bool confirm_access(Word start, Word size, bool writing) {
    sigjmp_buf escape;
    if (sigsetjmp(escape, 0)) {
        copying = nullptr;
        reply(false, bad_address);
        return false;
    }
    copying = &escape;
    for (Word at = start; at - start < size; at = (at | (PAGE - 1)) + 1) {
        volatile char* byte = reinterpret_cast<char*>(at);
        const char value = *byte;
        if (writing) *byte = value;
    }
    copying = nullptr;
    reply(true);
    return true;
}

Word serve() {
    for (Command command;;) {
        receive(&command, sizeof command);
        void* target = reinterpret_cast<void*>(command.target);
        const Word* words = command.words;
        switch (command.action) {
            case RETURN:
                return command.target;
            case READ:
                if (confirm_access(command.target, words[0], false)) send(target, words[0]);
                break;
            case WRITE:
                if (confirm_access(command.target, words[0], true)) receive(target, words[0]);
                break;
            case INVOKE:
                reply(reinterpret_cast<Word (*)(Word, Word, Word)>(target)(words[0], words[1], words[2]));
        }
    }
}

}  // namespace

Word ask(Kind kind, const char* name, const Word* words, size_t count) {
    const int saved_errno = errno;
    Message message = {kind, pthread_self(), count};
    memcpy(message.words, words, count * sizeof(Word));
    strncpy(message.name, name, sizeof message.name - 1);
    backtrace(message.frames, MAX_FRAMES);
    pthread_mutex_lock(&turn);
    send(&message, sizeof message);
    const Word answer = serve();
    pthread_mutex_unlock(&turn);
    errno = saved_errno;
    return answer;
}

void tell(Kind kind) {
    Message message = {kind};
    backtrace(message.frames, MAX_FRAMES);
    send(&message, sizeof message);
}

void backtrace(Word* frames, size_t capacity) {
    struct Room {
        Word *next, *end;
    } room = {frames, frames + capacity};
    // A smashed stack can fault the unwinder. The frames found until then are still of use.
    sigjmp_buf escape, *const outer = copying;
    if (!sigsetjmp(escape, 0)) {
        copying = &escape;
        _Unwind_Backtrace(
            [](_Unwind_Context* context, void* argument) {
                Room& room = *static_cast<Room*>(argument);
                int interrupted = 0;
                const Word address = _Unwind_GetIPInfo(context, &interrupted);
                // A return address lies after its call, perhaps on the next line.
                *room.next++ = interrupted ? address : address - 1;
                return room.next == room.end ? _URC_END_OF_STACK : _URC_NO_REASON;
            },
            &room);
    }
    copying = outer;
}

void abandon_copy(Word address) {
    if (!copying) return;
    bad_address = address;
    siglongjmp(*copying, 1);
}

}  // namespace warpgrade
