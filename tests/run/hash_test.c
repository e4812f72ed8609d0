#include "base/hash.h"
#include "tests/support/suite.h"

/* Either side of the length at which the digest splits into chains, and one with a tail. */
static const size_t sizes[] = {4095, 4096, 4139};

START_TEST(every_byte_and_the_order_of_words_change_a_digest) {
    uint8_t bytes[4139] = {0};
    const size_t size = sizes[_i];
    const uint64_t blank = wm_hash_bytes(0, bytes, size);
    uint64_t word_before = blank;
    ck_assert_uint_ne(wm_hash_bytes(0, bytes, size - 1), blank);
    for (size_t i = 0; i < size; i++) {
        bytes[i] = 0x80;
        const uint64_t changed = wm_hash_bytes(0, bytes, size);
        bytes[i] = 0;
        ck_assert_uint_ne(changed, blank);
        ck_assert_uint_ne(changed, word_before);
        word_before = i % sizeof(uint64_t) == 0 ? changed : word_before;
    }
}
END_TEST

TEST_SUITE(TEST_LOOP(every_byte_and_the_order_of_words_change_a_digest, WM_COUNT(sizes)));
