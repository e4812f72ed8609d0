/* What the results say of a paper's claim, or of a speed target. */
#ifndef WM_ANSWERS_CLAIMS_H
#define WM_ANSWERS_CLAIMS_H

#include "result/claim.h"

typedef struct {
    const char *verdict;
    size_t
        count; /* of the cases, or of a correlation's rows, that give the figure; 0 if none does */
    wm_interval figure;         /* only a correlation has ends */
    bool settled;               /* by what the claim asks for, and not by an estimate */
    const wm_ladder *strongest; /* NULL for a correlation */
} wm_claim_answer;

typedef struct {
    wm_claim_answer *items;
    size_t count;
} wm_claim_answers;

/* It is reproduced, in the same direction, not reproduced, or needs a GPU. */
void wm_answer_claim(wm_arena *arena, const wm_claim *claim, const wm_ladders *ladders,
                     wm_claim_answer *answer);

/* One for each case that a GPU has timed, and at least one. It is met or missed; or not judged,
 * away from its card and size; or not run on a GPU. */
void wm_answer_target(wm_arena *arena, const wm_claim *target, const wm_ladders *ladders,
                      wm_claim_answers *answers);

#endif
