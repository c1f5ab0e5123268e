/* Linked into C++ and Rust programs. It tells casebook why they abort, which their words cannot. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef __cplusplus
#include <cxxabi.h>
#include <new>
#include <typeinfo>
#endif

#ifdef CASEBOOK_CALLS
#include <unwind.h>
extern char __executable_start;
/* From its last byte of padding on, this is the note of the calls under way. */
static struct { char tag[8]; unsigned long count, offsets[480]; } casebook_calls = {"       T", 0, {0}};

static _Unwind_Reason_Code casebook_step(struct _Unwind_Context *context, void *unused) {
    int is_exact = 0;
    unsigned long offset = _Unwind_GetIPInfo(context, &is_exact) - (unsigned long)&__executable_start;
    casebook_calls.offsets[casebook_calls.count++] = offset - !is_exact;
    return casebook_calls.count < 480 ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void casebook_note_calls(const char *notes) {
    _Unwind_Backtrace(casebook_step, 0);
    if (write(open(notes, O_WRONLY | O_APPEND), casebook_calls.tag + 7, 9 + 8 * casebook_calls.count)) {}
}

/* Rust handles a bad access itself: unless a stack has overflowed, it restores the default action. */
int __real_sigaction(int number, const struct sigaction *action, struct sigaction *before);
int __wrap_sigaction(int number, const struct sigaction *action, struct sigaction *before) {
    const char *notes = getenv("CASEBOOK_NOTES");
    int gives_up = (number == SIGSEGV || number == SIGBUS) && action && action->sa_handler == SIG_DFL;
    if (notes && gives_up) casebook_note_calls(notes);
    return __real_sigaction(number, action, before);
}

static void casebook_on_trap(int number) {
    const char *notes = getenv("CASEBOOK_NOTES");
    if (notes) casebook_note_calls(notes);
    signal(number, SIG_DFL);
    raise(number);
}

/* Rust's own stack for signals has no room for its handler and this one too. */
__attribute__((constructor)) static void casebook_make_room(void) {
    static char room[1 << 16];
    stack_t stack = {room, 0, sizeof room};
    sigaltstack(&stack, 0);
    signal(SIGILL, casebook_on_trap);
    signal(SIGFPE, casebook_on_trap);
    signal(SIGTRAP, casebook_on_trap);
}
#else
#define casebook_note_calls(notes) (void)0
#endif

static void casebook_on_abort(int number) {
    int refused = errno == ENOMEM, overflowed = 0;
#ifdef __cplusplus
    /* It may have caught an earlier refusal, and gone on. */
    const std::type_info *thrown = abi::__cxa_current_exception_type();
    refused = refused && thrown && *thrown == typeid(std::bad_alloc);
#endif
#ifndef _WIN32
    stack_t stack;
    /* Rust aborts on its signal stack only when another stack has overflowed. */
    overflowed = sigaltstack(0, &stack) == 0 && (stack.ss_flags & SS_ONSTACK);
#endif
    const char *notes = getenv("CASEBOOK_NOTES");
    if (notes && (refused || overflowed) && write(open(notes, O_WRONLY | O_APPEND), overflowed ? "G" : "M", 1)) {}
    if (notes) casebook_note_calls(notes);
#ifdef _WIN32
    /* STATUS_FATAL_APP_EXIT. The older C runtime would exit with 3, which means something to testlib. */
    _exit(0x40000015);
#endif
    signal(number, SIG_DFL);
    raise(number);
}

__attribute__((constructor)) static void casebook_watch_aborts(void) {
#ifndef _WIN32
    /* The address sanitizer has a handler of its own. */
    struct sigaction before;
    if (sigaction(SIGABRT, 0, &before) == 0 && (before.sa_flags & SA_SIGINFO)) return;
#endif
    signal(SIGABRT, casebook_on_abort);
}
