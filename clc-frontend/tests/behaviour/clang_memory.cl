#include "expect.h"

constant char LETTERS[] = "abcdefghijklmnopqrst";

static bool begins(const char *text, constant char *start) { return !*start || *text == *start && begins(text + 1, start + 1); }

kernel void test(global int *zeros)
{
    int none = *zeros;
    char text[24];
    expect(__builtin_memset(text, 0, sizeof text) == text && !text[0] && !text[23]);
    expect(__builtin_memcpy(text, LETTERS, 3) == text && begins(text, "abc") && !text[3]);
    __builtin_memcpy(text + 1, LETTERS, none + 19);
    expect(begins(text, "aabcdefghijklmnopqrs") && !text[20]);
    __builtin_memmove(text + 2, text + 1, none + 4);
    expect(begins(text, "aaabcdf"));
    __builtin_memmove(text, text + 2, 5);
    expect(begins(text, "abcdfdfg"));
    __builtin_memset(text + 1, '-' + 256, none + 11);
    __builtin_memcpy(text, LETTERS + 5, none);
    expect(begins(text, "a-----------lm"));

    __builtin_nontemporal_store(3.5f, zeros + 1);
    __builtin_prefetch(zeros + none++, 0, 3);
    expect(__builtin_nontemporal_load(zeros + 1) == 3 && none == 1 && __builtin_assume_aligned(zeros, 4) == zeros);

    global int *counter = zeros + 4;
    expect(__sync_fetch_and_add(counter, 5) == 0 && __sync_sub_and_fetch(counter, 2) == 3 && *counter == 3);
    expect(__sync_or_and_fetch(counter, 4) == 7 && __sync_fetch_and_nand(counter, 5) == 7 && *counter == ~5);
    expect(__sync_nand_and_fetch(counter, 3) == ~2 && __sync_fetch_and_umin(counter, 9) == ~2 && *counter == 9);
    expect(!__sync_bool_compare_and_swap(counter, 8, 1) && __sync_val_compare_and_swap(counter, 9, 2) == 9);
    expect(__sync_bool_compare_and_swap(counter, 2, 1) && __sync_lock_test_and_set(counter, 6) == 1);
    __sync_lock_release(counter);
    __sync_synchronize();
    expect(__atomic_load_n(counter, __ATOMIC_ACQUIRE) == 0 && __atomic_min_fetch(counter, -3, __ATOMIC_RELAXED) == -3);

    global unsigned long long *wide = (global unsigned long long *)(zeros + 8);
    unsigned long long seen = 0;
    __atomic_store_n(wide, 1ULL << 40, __ATOMIC_SEQ_CST);
    expect(!__atomic_compare_exchange_n(wide, &seen, 1, false, 5, 5) && seen == 1ULL << 40);
    expect(__atomic_add_fetch(wide, 1, __ATOMIC_SEQ_CST) == (1ULL << 40) + 1);
}
