//! A linker script that puts side by side what every case runs and writes to.
//!
//! A forked child has to fault in each stretch of code that it runs, 64 KiB at a time, and copy each
//! page that it writes. As the linker lays a plug-in out by itself, that is a seventh of a brief case.
//!
//! The lists come from stepping through one such case, from the fork to the exit. They only give an
//! order, so a name that is missing or out of date costs some microseconds and changes nothing else.

/// The members of the C library whose code a case runs.
const LIBC_CODE: &str = "fork _Fork register-atfork exit _exit cxa_thread_atexit_impl libc-start \
    libc-cleanup genops errno-loc getauxval read pread64 write lseek64 close dup2 munmap prctl getppid \
    setpgid getrlimit64 setrlimit64 sched_setaffinity signal sigaction libc_sigaction sigaltstack \
    sigempty sigprocmask pthread_sigmask mem*-unaligned-erms malloc";

/// Those whose variables it writes to.
const LIBC_DATA: &str =
    "fork register-atfork pthread_once exit cxa_atexit genops stdfiles dl-support malloc";

/// Parts of the mangled names of the functions that it runs: the plug-in side's, then Rust's own.
const FUNCTIONS: &str = "plugin3api plugin..api 4host4call host..call 5serve5serve 5child \
    Supervisor4fork become_child 4unix5retry 8protocol4Note protocol..Note \
    7___rustc RawVecInner io..Chain 5as_fd 5stdio 3fmt5write 3fmt3num 12pad_integral 9from_utf8 \
    7memrchr 4Once4call 2rt7cleanup 14stack_overflow 3sys4exit 7process4exit";

/// The script, for GNU ld and LLD. It adds to their own layout, and other linkers refuse it.
pub(super) fn script() -> String {
    let each = |names: &str, rule: &dyn Fn(&str) -> String| {
        String::from_iter(names.split_whitespace().map(rule))
    };
    let libc = |members, sections| each(members, &|it| format!("*libc.a:{it}.o({sections})\n"));
    let functions = each(FUNCTIONS, &|name| format!(".text.*{name}* "));
    let code = libc(LIBC_CODE, ".text .text.*") + "*/crtbegin*.o(.text)\n";
    let gather = |place: &str, section: &str, rules: String| {
        format!("SECTIONS {{ {section}.case : {{\n{rules}}} }} INSERT {place} {section};\n")
    };
    [
        gather("AFTER", ".text", format!("*/plugin.*.o(.text.*)\n*({functions})\n{code}")),
        gather("BEFORE", ".rodata", "*libcore-*.rlib:*(.rodata .rodata.*)\n".into()),
        gather("AFTER", ".data", libc(LIBC_DATA, ".data") + "*libstd-*.rlib:*(.data._*)\n"),
        gather("BEFORE", ".bss", libc(LIBC_DATA, ".bss") + "*libstd-*.rlib:*(.bss._*)\n"),
    ]
    .concat()
}
