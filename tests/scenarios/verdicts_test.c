/* Exit 0 means that it ran, was checked and was right; and nothing is lost or leaked. */
#include "tests/support/scenario.h"

TEST_SCENARIOS("tests/scenarios/verdicts");
