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

/* Result files hold these digests, so they may never change. */
START_TEST(the_stored_digests_stay_as_they_are) {
    static const struct {
        size_t size;
        const char *digest;
    } vectors[] = {{0, "a706dd2f4d197e6f"},    {1, "55c55969ed403149"},
                   {8, "b24ed85b3c9565ac"},    {13, "cf76e4ce57833bc8"},
                   {4095, "132f1acbefa2465b"}, {4096, "b8d4c7228ed4555e"},
                   {4139, "be1b55ac0c0f45e5"}};
    uint8_t bytes[4139];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (uint8_t)(i * 7 + i / 256);
    }
    for (size_t i = 0; i < WM_COUNT(vectors); i++) {
        const wm_hash_hex hex = wm_hash_format(wm_hash_bytes(0, bytes, vectors[i].size));
        ck_assert_str_eq(hex.text, vectors[i].digest);
    }
    ck_assert_uint_eq(wm_hash_text(wm_hash_number(1, 2), "warpmark"), 0x18b2dcbf8056e56c);
}
END_TEST

TEST_SUITE(TEST(the_stored_digests_stay_as_they_are),
           TEST_LOOP(every_byte_and_the_order_of_words_change_a_digest, WM_COUNT(sizes)));
