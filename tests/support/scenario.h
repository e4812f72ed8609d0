/* A scenario is one text file: commands with what they must print, and then the files that they
 * use.
 *
 *     Any other line is a comment.
 *     $ run app.cu          a bash command, in the scratch folder
 *     ? 3                   its exit code, if that is not 0
 *     > a race              text that it prints, on either stream
 *     ! passed              text that it does not print
 *     -- app.cu --          a file, up to the next such line
 *
 * Commands have $W for the program, and `run`, `gate` and `commit`, which use emu:h100, out.json
 * and HEAD. $STANDIN is the folder of the stand-in driver. */
#ifndef WM_TESTS_SUPPORT_SCENARIO_H
#define WM_TESTS_SUPPORT_SCENARIO_H

#include "tests/support/suite.h"

size_t test_count_scenarios(const char *folder);
void test_play_scenario(const char *folder, size_t index);

/* A suite that plays every scenario in a folder. */
#define TEST_SCENARIOS(folder)                                                                     \
    START_TEST(each_scenario_goes_as_written) {                                                    \
        test_play_scenario(folder, (size_t)_i);                                                    \
    }                                                                                              \
    END_TEST                                                                                       \
    TEST_SUITE(TEST_LOOP(each_scenario_goes_as_written, test_count_scenarios(folder)))

#endif
