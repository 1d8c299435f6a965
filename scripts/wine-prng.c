/* Rust's std takes its hash seeds from ProcessPrng, which Windows 10 has and Debian 12's wine lacks. */
#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T len) { return RtlGenRandom(bytes, (ULONG)len); }
