/* valgrind loads this library into a solution whose instructions are counted. It removes from the
   count what the solution does not decide: the work of starting, and the system's random bytes. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* This is time enough for a plug-in's main thread to start waiting for the solution's thread. */
#define SETTLING_MICROSECONDS 20000
#define STACK_ALIGNMENT 4096

typedef void *Routine(void *);
typedef int CreateThread(pthread_t *, const pthread_attr_t *, Routine *, void *);
typedef int GetAttributes(pthread_t, pthread_attr_t *);
typedef int StartMain(void *, int, char **, void *, void *, void *, void *);

static CreateThread *real_pthread_create;
static GetAttributes *real_pthread_getattr_np;
static pthread_t main_thread;
/* This is null unless valgrind runs this process. */
static char *main_stack_end;
static const char *mark_file;
static int is_next_thread_the_solution;
static Routine *solution_routine;
static uint64_t random_state;

/* Looks up the functions that this library stands in front of. That is done before the count starts,
   unless the constructor of another library needs them even earlier. */
static void find_real_functions(void) {
    real_pthread_create = (CreateThread *)dlsym(RTLD_NEXT, "pthread_create");
    real_pthread_getattr_np = (GetAttributes *)dlsym(RTLD_NEXT, "pthread_getattr_np");
}

/* Forks a child that ends at once. A child inherits its parent's count, so valgrind reports for the
   child what has been executed so far. The file tells casebook that the child is not the solution's.
   The calls are raw, since the C library would do work in the child that the parent never does. */
static void mark_start(void) {
    close(open(mark_file, O_WRONLY | O_CREAT, 0600));
    long child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0) syscall(SYS_exit_group, 0);
    if (child > 0) waitpid(child, 0, 0);
}

/* The loader has finished when this is called, and the program's own constructors have not run. */
int __libc_start_main(void *program_main, int argc, char **argv, void *init, void *fini,
                      void *loader_fini, void *stack_end) {
    StartMain *real_start_main = (StartMain *)dlsym(RTLD_NEXT, "__libc_start_main");
    find_real_functions();

    /* The environment lies on the stack, so its length would decide how local arrays are aligned. */
    volatile char *padding = __builtin_alloca(1 + (uintptr_t)&real_start_main % STACK_ALIGNMENT);
    padding[0] = 0;

    /* The programs that start valgrind get this library too, but not valgrind's own. */
    const char *preloaded = getenv("LD_PRELOAD");
    mark_file = getenv("CASEBOOK_MARK");
    if (mark_file && preloaded && strstr(preloaded, "vgpreload")) {
        main_thread = pthread_self();
        main_stack_end = stack_end;
        /* A plug-in first sorts all that its module registers, and then calls the solution on a new
           thread. That thread has a stack and a heap that nothing else has used. */
        is_next_thread_the_solution = getenv("CASEBOOK_CALL") != 0;
        if (!is_next_thread_the_solution) mark_start();
    }
    return real_start_main(program_main, argc, argv, init, fini, loader_fini, stack_end);
}

static void *mark_start_and_solve(void *argument) {
    usleep(SETTLING_MICROSECONDS);
    mark_start();
    return solution_routine(argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, Routine *routine,
                   void *argument) {
    if (!real_pthread_create) find_real_functions();
    if (is_next_thread_the_solution) {
        is_next_thread_the_solution = 0;
        solution_routine = routine;
        routine = mark_start_and_solve;
    }
    return real_pthread_create(thread, attributes, routine, argument);
}

/* Rust asks for the bounds of the main stack when it starts. The C library would find them by parsing
   /proc/self/maps, which costs more than a small solution, and depends on the lengths of paths. */
int pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes) {
    struct rlimit limit;
    uintptr_t top = ((uintptr_t)main_stack_end | (getpagesize() - 1)) + 1;
    if (main_stack_end && pthread_equal(thread, main_thread) &&
        getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < top) {
        pthread_attr_init(attributes);
        return pthread_attr_setstack(attributes, (void *)(top - limit.rlim_cur), limit.rlim_cur);
    }
    if (!real_pthread_getattr_np) find_real_functions();
    return real_pthread_getattr_np(thread, attributes);
}

/* Gives the same bytes in every run, by SplitMix64. Rust's `HashMap` gets its keys here. */
ssize_t getrandom(void *buffer, size_t length, unsigned flags) {
    (void)flags;
    for (size_t index = 0; index < length; index++) {
        uint64_t bits = random_state += 0x9e3779b97f4a7c15u;
        bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
        bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
        ((unsigned char *)buffer)[index] = bits >> 56;
    }
    return length;
}

int getentropy(void *buffer, size_t length) {
    getrandom(buffer, length, 0);
    return 0;
}
