#include "report/text/legend.h"

#include "base/sizes.h"

static const struct {
    unsigned topic;
    const char *word;
    const char *meaning;
} entries[] = {
    {WM_EXPLAIN_ESTIMATES, "~", "a model's estimate, never a measurement"},
    {WM_EXPLAIN_ESTIMATES, "range", "where a card's time should lie"},
    {WM_EXPLAIN_ESTIMATES, "checked on", WM_CHECKED_ARCHITECTURES},
    {WM_EXPLAIN_ESTIMATES, "bound",
     "the busiest unit and the share of its limit; or latency, if warps mostly wait; or launch"},
    {WM_EXPLAIN_ESTIMATES, "too close", "the model cannot tell it from the best"},
    {WM_EXPLAIN_COUNTS, "instructions", "of PTX, each issued by a warp of 32 threads"},
    {WM_EXPLAIN_COUNTS, "sectors",
     "32-byte pieces of global memory; a warp's load of 32 floats in a row takes 4"},
    {WM_EXPLAIN_COUNTS, "wavefronts",
     "passes over shared memory, each of one word from each of 32 banks"},
    {WM_EXPLAIN_COUNTS, "conflicts",
     "further wavefronts, because threads wanted different words of one bank"},
    {WM_EXPLAIN_LINES, "wasted", "sectors beyond those that the bytes used would fill"},
    {WM_EXPLAIN_LINES, "cost",
     "the line's share of the estimate, launches included; or with none, of the weighted counts"},
};

unsigned wm_legend_topics(const wm_ladders *ladders) {
    unsigned topics = 0;
    for (const wm_ladder *ladder = ladders->items; ladder < ladders->items + ladders->count;
         ladder++) {
        for (size_t i = 0; i < ladder->row_count; i++) {
            topics |= (ladder->rows[i]->counts != NULL ? WM_EXPLAIN_COUNTS : 0U) |
                      (ladder->rows[i]->forecast != NULL ? WM_EXPLAIN_ESTIMATES : 0U);
        }
    }
    return topics;
}

void wm_print_legend(FILE *stream, wm_style style, unsigned topics) {
    if (topics != 0) {
        wm_print_heading(stream, style, "Legend");
    }
    for (size_t i = 0; i < WM_COUNT(entries); i++) {
        if ((entries[i].topic & topics) != 0) {
            wm_print_note(stream, style, "%s: %s.", entries[i].word, entries[i].meaning);
        }
    }
}
