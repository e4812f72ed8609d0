#include "signals.h"

#include <gtest/gtest.h>

TEST(Signals, Doubled) {
    EXPECT_EQ(doubled(samples(1 << 20, 3)).back(), 6);
}

TEST(Signals, Total) {
    EXPECT_EQ(total(samples(1000, 3)), 3000);
}

TEST(Signals, Energy) {
    EXPECT_EQ(energy(samples(1000, 3)), 9000);
}
