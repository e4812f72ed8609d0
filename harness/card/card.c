#include "card/card.h"

#include "base/sizes.h"

#include <math.h>
#include <strings.h>

#define LAUNCH_SECONDS 2e-6

static const wm_card cards[] = {
#define CARD(name, arch, sms, memory_gib, l2_kib, gigabytes_per_s, l1_kib, shared_kib, threads,    \
             blocks, megahertz, l2_gigabytes_per_s)                                                \
    {name,                                                                                         \
     arch,                                                                                         \
     sms,                                                                                          \
     WM_GIB * (memory_gib),                                                                        \
     WM_KIB * (l2_kib),                                                                            \
     1e9 * (gigabytes_per_s),                                                                      \
     1024 * (l1_kib),                                                                              \
     1024 * (shared_kib),                                                                          \
     (arch) >= 80 ? 1024 : 0,                                                                      \
     threads,                                                                                      \
     blocks,                                                                                       \
     1e6 * (megahertz),                                                                            \
     1e9 * (l2_gigabytes_per_s),                                                                   \
     {SM_##arch, LAUNCH_SECONDS}},
#include "configs/cards.def"
};

wm_arch_speeds wm_arch_speeds_of(uint32_t arch) {
    const wm_card *nearest = cards;
    for (const wm_card *card = cards; card < cards + WM_COUNT(cards); card++) {
        nearest = card->arch <= arch && card->arch > nearest->arch ? card : nearest;
    }
    return nearest->speeds;
}

static double distance(const wm_card *a, const wm_card *b) {
    const double memory = fabs(log(a->peak_bandwidth / b->peak_bandwidth));
    return fabs(log((double)a->sms / b->sms)) + (isfinite(memory) ? memory : 0);
}

const wm_card *wm_card_most_like(const wm_card *real) {
    const wm_card *best = NULL;
    for (const wm_card *card = cards; card < cards + WM_COUNT(cards); card++) {
        if (card->arch == real->arch &&
            (best == NULL || distance(card, real) < distance(best, real))) {
            best = card;
        }
    }
    return best;
}

size_t wm_card_count(void) {
    return WM_COUNT(cards);
}

const wm_card *wm_card_at(size_t index) {
    return &cards[index];
}

wm_status wm_card_find(const char *name, const wm_card **card, wm_error *error) {
    for (size_t i = 0; i < WM_COUNT(cards); i++) {
        if (strcasecmp(name, cards[i].name) == 0) {
            *card = &cards[i];
            return WM_OK;
        }
    }
    wm_error_set(error, "unknown card \"%s\"; the cards are", name);
    for (size_t i = 0; i < WM_COUNT(cards); i++) {
        wm_error_append(error, "%s %s", i == 0 ? "" : ",", cards[i].name);
    }
    return WM_BAD_INPUT;
}
