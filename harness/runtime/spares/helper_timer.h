/* The stopwatch of the CUDA samples, in milliseconds. */
#ifndef WARPMARK_HELPER_TIMER_H
#define WARPMARK_HELPER_TIMER_H

#include <time.h>

struct StopWatchInterface {
    double total; /* of the laps that have ended */
    double began; /* 0 while it stands */
    int laps;
};

inline double warpmark_milliseconds() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * now.tv_sec + 1e-6 * now.tv_nsec;
}

inline double warpmark_elapsed(const StopWatchInterface *watch) {
    return watch->total + (watch->began > 0 ? warpmark_milliseconds() - watch->began : 0);
}

inline bool sdkCreateTimer(StopWatchInterface **watch) {
    *watch = new StopWatchInterface();
    return true;
}

inline bool sdkDeleteTimer(StopWatchInterface **watch) {
    delete *watch;
    *watch = 0;
    return true;
}

inline bool sdkStartTimer(StopWatchInterface **watch) {
    if (*watch) {
        (*watch)->began = warpmark_milliseconds();
    }
    return true;
}

inline bool sdkStopTimer(StopWatchInterface **watch) {
    if (*watch) {
        (*watch)->total = warpmark_elapsed(*watch);
        (*watch)->began = 0;
        (*watch)->laps++;
    }
    return true;
}

inline bool sdkResetTimer(StopWatchInterface **watch) {
    if (*watch) {
        (*watch)->total = (*watch)->laps = 0;
        (*watch)->began = (*watch)->began > 0 ? warpmark_milliseconds() : 0;
    }
    return true;
}

inline float sdkGetTimerValue(StopWatchInterface **watch) {
    return *watch ? warpmark_elapsed(*watch) : 0;
}

inline float sdkGetAverageTimerValue(StopWatchInterface **watch) {
    return *watch && (*watch)->laps > 0 ? (*watch)->total / (*watch)->laps : 0;
}

#endif
