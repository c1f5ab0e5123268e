/* What a Rust program takes from Visual Studio's C runtime, which cannot be installed here. */
#include <windows.h>

/* The linker sorts sections by what follows `$`, so each pair encloses what the program adds. */
#define ENDS(type, name, first, last) \
    __attribute__((section(first))) type name##_start = 0; \
    __attribute__((section(last))) type name##_end = 0;
typedef void (*Initialiser)(void);
ENDS(const Initialiser, initialisers, ".CRT$XCA", ".CRT$XCZ")
ENDS(const PIMAGE_TLS_CALLBACK, callbacks, ".CRT$XLA", ".CRT$XLZ")
ENDS(char, locals, ".tls", ".tls$ZZZ")

ULONG _tls_index;
const IMAGE_TLS_DIRECTORY64 _tls_used = {
    .StartAddressOfRawData = (ULONG_PTR)&locals_start,
    .EndAddressOfRawData = (ULONG_PTR)&locals_end,
    .AddressOfIndex = (ULONG_PTR)&_tls_index,
    .AddressOfCallBacks = (ULONG_PTR)(&callbacks_start + 1),
};

/* Only their addresses are used: by code with floats, and by the description of a panic's type. */
int _fltused;
__asm__(".data\n.globl \"??_7type_info@@6B@\"\n\"??_7type_info@@6B@\": .quad 0\n.text");

int main(int count, char **arguments);

void mainCRTStartup(void) {
    const Initialiser *volatile next = &initialisers_start;
    while (++next < &initialisers_end) {
        if (*next) (*next)();
    }
    /* Rust asks the system for the arguments itself. */
    exit(main(0, NULL));
}
