/* Rust's standard library takes random numbers from bcryptprimitives.dll, which Wine has only from version 9 on. */
#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T length) { return RtlGenRandom(data, (ULONG)length); }
