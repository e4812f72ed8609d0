/* nvbench's JSON, as results that can be shown. */
#ifndef WM_RESULT_NVBENCH_H
#define WM_RESULT_NVBENCH_H

#include "result/results.h"

bool wm_nvbench_recognise(const json_t *document);

/* Fills `results` from its document. Each state becomes a row whose one sample is nvbench's mean
 * cold GPU time: the file holds no raw samples, and nvbench verifies nothing. */
wm_status wm_nvbench_import(wm_results *results, wm_error *error);

#endif
