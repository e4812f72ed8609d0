/* The stand-in's two cards, and the faults that a test asks for.
 *
 * WARPMARK_STANDIN holds settings, separated by spaces:
 *   fail=CALL, after=N   the call fails, once it has succeeded N times in the process
 *   sticky=KERNEL        the kernel makes an illegal access
 *   hang=KERNEL          the kernel never ends
 *   crash=KERNEL         the process dies in the kernel's launch
 *   free=BYTES           memory that is free for buffers
 *   version=N            the driver's CUDA version, such as 11080
 *   slow=PERCENT         added to every time
 *   exact                no noise: a launch takes 2 us, and a copy or a fill 1 ns a byte
 *   log=FILE             gets a line for each call that queues work or waits, and for each release
 *   sizes                the log follows each copy with its bytes
 *   pci0=, pci1=         the cards' PCI addresses
 *   mig, throttle, display, watchdog, processes
 * CUDA_VISIBLE_DEVICES reorders CUDA's devices and not NVML's, as on a real machine. */
#ifndef WM_TESTS_STANDIN_SETTINGS_H
#define WM_TESTS_STANDIN_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    STANDIN_CARDS = 2
};

typedef struct {
    char text[128];
    bool given;
} standin_value;

static inline standin_value standin_setting(const char *name) {
    standin_value value = {"", false};
    const size_t length = strlen(name);
    const char *word = getenv("WARPMARK_STANDIN");
    for (; word != NULL && *word != '\0'; word += strcspn(word, " "), word += strspn(word, " ")) {
        if (strncmp(word, name, length) == 0 && strchr("= ", word[length]) != NULL) {
            const char *start = word + length + (word[length] == '=');
            snprintf(value.text, sizeof value.text, "%.*s", (int)strcspn(start, " "), start);
            value.given = true;
        }
    }
    return value;
}

static inline uint64_t standin_number(const char *name, uint64_t fallback) {
    const standin_value value = standin_setting(name);
    return value.given ? strtoull(value.text, NULL, 10) : fallback;
}

static inline bool standin_names(const char *setting, const char *name) {
    return strcmp(standin_setting(setting).text, name) == 0;
}

/* Whether this call, the `*calls`-th of the one that is to fail, fails. */
static inline bool standin_fails(const char *call, uint64_t *calls) {
    return standin_names("fail", call) && (*calls)++ >= standin_number("after", 0);
}

static inline standin_value standin_pci(int card) {
    standin_value address = standin_setting(card == 0 ? "pci0" : "pci1");
    if (!address.given) {
        snprintf(address.text, sizeof address.text, "0000:F%d:00.0", card);
    }
    return address;
}

/* Each byte of a card's UUID. */
static inline unsigned standin_uuid_byte(int card) {
    return card == 0 ? 0xaa : 0xbb;
}

#endif
