/* warpmark scratchpad CONFIG: whether the pass, and the barriers that it can add, would pay. */
#ifndef WM_CLI_PAYOFF_H
#define WM_CLI_PAYOFF_H

#include "cli/command.h"

/* Runs each of the config's own variants three ways on emulated cards, and prints the estimates. */
wm_status wm_cli_judge_pass(wm_invocation *call, wm_error *error);

#endif
