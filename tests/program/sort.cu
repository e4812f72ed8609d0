/* Thrust's sort, which is CUB's, and its reduction. */
#include "check.h"

#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>

int main() {
    const int n = 20000;
    std::vector<int> keys(n);
    for (int i = 0; i < n; i++) {
        keys[i] = i * 7919 % n - 100;
    }
    thrust::device_vector<int> device(keys.begin(), keys.end());
    thrust::sort(device.begin(), device.end());
    thrust::copy(device.begin(), device.end(), keys.begin());
    for (int i = 0; i < n; i++) {
        EXPECT(keys[i] == i - 100);
    }
    EXPECT(thrust::reduce(device.begin(), device.end()) == n / 2 * (n - 1) - 100 * n);
}
