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
    if (notes && (refused || overflowed) && write(open(notes, O_WRONLY), overflowed ? "G" : "M", 1)) {}
#ifdef _WIN32
    /* STATUS_FATAL_APP_EXIT. The older C runtime would exit with 3, which means something to testlib. */
    _exit(0x40000015);
#endif
    signal(number, SIG_DFL);
    raise(number);
}

__attribute__((constructor)) static void casebook_watch_aborts(void) {
    signal(SIGABRT, casebook_on_abort);
}
