/* Rust's standard library takes its randomness from a DLL that Wine 8 lacks. This is that DLL. */
#include <windows.h>
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE buffer, SIZE_T length) {
    return RtlGenRandom(buffer, length);
}
