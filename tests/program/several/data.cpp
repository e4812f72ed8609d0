#include "histogram.h"

void make_data(unsigned char *data, int size, unsigned *counts) {
    auto value = [](int i) { return static_cast<unsigned char>(i * i / 7); };
    for (int bin = 0; bin < BINS; bin++) {
        counts[bin] = 0;
    }
    for (int i = 0; i < size; i++) {
        counts[(data[i] = value(i)) % BINS]++;
    }
}
