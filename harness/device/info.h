/* What is known about a device. It holds no pointers, so it can pass between processes. */
#ifndef WM_DEVICE_INFO_H
#define WM_DEVICE_INFO_H

#include "card/card.h"

#include <stdbool.h>

typedef enum {
    WM_DEVICE_CUDA,
    WM_DEVICE_EMU,
    WM_DEVICE_HOST
} wm_device_kind;

typedef enum {
    WM_UNKNOWN,
    WM_NO,
    WM_YES
} wm_answer;

/* Unknown text is empty, and an unknown number is 0. */
typedef struct {
    wm_device_kind kind;
    char id[512];
    wm_card card;     /* of the host: its CPU's name, its memory and its last cache */
    uint32_t threads; /* that the host's references use */

    int32_t ordinal;
    char uuid[48];
    char pci[24];
    char driver[88];
    uint32_t cuda_version; /* that the driver supports: 13000 for 13.0 */
    char cpus[1024];       /* those local to the GPU */
    char numa_nodes[64];
    char mig_profile[32];
    double sm_clock; /* hertz, at most */
    double memory_clock;
    double power_limit; /* watts */
    wm_answer ecc;
    wm_answer mig;
    wm_answer display;
    wm_answer watchdog;
    uint32_t other_processes;
    bool stand_in;
    bool untimed; /* it is opened only to verify, with no timer */

    /* Measured when the device is opened. */
    wm_answer bound;       /* the process, to the GPU's local CPUs */
    double copy_bandwidth; /* bytes read and written a second */
    double empty_kernel_seconds;
} wm_device_info;

typedef enum {
    WM_CAN_LAUNCH = 1, /* kernels */
    WM_CAN_TIME = 2,
    WM_CAN_COUNT = 4,
    WM_CAN_HOLD = 8, /* data, in memory that is not the host's */
    WM_IS_GPU = WM_CAN_LAUNCH | WM_CAN_TIME
} wm_ability;

/* Whether it has all of these abilities. Nothing outside this folder asks for its kind. */
bool wm_device_can(const wm_device_info *device, uint32_t abilities);

wm_device_info wm_emu_device_info(const wm_card *card);
wm_device_info wm_host_device_info(void);

#endif
