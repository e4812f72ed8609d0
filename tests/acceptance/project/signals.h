/* A small library of a user's, with a kernel of its own, Thrust and cuBLAS. */
#ifndef SIGNALS_H
#define SIGNALS_H

#include <vector>

using samples = std::vector<float>;

samples doubled(const samples &given);
float total(const samples &given);
float energy(const samples &given);

#endif
