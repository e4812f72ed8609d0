/* Each thread's last error, and the errors' names. */
#include "runtime/state.h"

static _Thread_local cudaError_t last_error;
static _Thread_local bool refusal_unseen;

cudaError_t wm_rt_note(cudaError_t code) {
    last_error = code == cudaSuccess || code == cudaErrorNotReady ? last_error : code;
    return code;
}

void wm_rt_note_refusal(cudaError_t code) {
    refusal_unseen |= wm_rt_note(code) != cudaSuccess;
}

cudaError_t cudaPeekAtLastError(void) {
    if (refusal_unseen) {
        WM_RT_ENTER;
        wm_rt_tell((wm_wire_request){WM_WIRE_NOTICED}, NULL);
        refusal_unseen = false;
    }
    return last_error;
}

cudaError_t cudaGetLastError(void) {
    const cudaError_t code = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return code;
}

#define KNOWN(name, text)                                                                          \
    { name, #name, text }

/* Programs print these, and some look for them, so they read as the runtime's do. */
static const struct {
    cudaError_t code;
    const char *name;
    const char *text;
} known_errors[] = {
    KNOWN(cudaSuccess, "no error"),
    KNOWN(cudaErrorInvalidValue, "invalid argument"),
    KNOWN(cudaErrorMemoryAllocation, "out of memory"),
    KNOWN(cudaErrorInitializationError, "initialization error"),
    KNOWN(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    KNOWN(cudaErrorInvalidPitchValue, "invalid pitch argument"),
    KNOWN(cudaErrorInvalidSymbol, "invalid device symbol"),
    KNOWN(cudaErrorInvalidDevicePointer, "invalid device pointer"),
    KNOWN(cudaErrorInvalidChannelDescriptor, "invalid channel descriptor"),
    KNOWN(cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
    KNOWN(cudaErrorInvalidFilterSetting, "linear filtering not supported for non-float type"),
    KNOWN(cudaErrorInvalidNormSetting, "read as normalized float not supported for data type"),
    KNOWN(cudaErrorMissingConfiguration, "__global__ function call is not configured"),
    KNOWN(cudaErrorInvalidDeviceFunction, "invalid device function"),
    KNOWN(cudaErrorNoDevice, "no CUDA-capable device is detected"),
    KNOWN(cudaErrorInvalidDevice, "invalid device ordinal"),
    KNOWN(cudaErrorUnsupportedLimit, "limit is not supported on this architecture"),
    KNOWN(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    KNOWN(cudaErrorNotReady, "device not ready"),
    KNOWN(cudaErrorIllegalAddress, "an illegal memory access was encountered"),
    KNOWN(cudaErrorLaunchOutOfResources, "too many resources requested for launch"),
    KNOWN(cudaErrorHostMemoryAlreadyRegistered,
          "part or all of the requested memory range is already mapped"),
    KNOWN(cudaErrorHostMemoryNotRegistered,
          "pointer does not correspond to a registered memory region"),
    KNOWN(cudaErrorAssert, "device-side assert triggered"),
    KNOWN(cudaErrorLaunchFailure, "unspecified launch failure"),
    KNOWN(cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
    KNOWN(cudaErrorNotSupported, "operation not supported"),
    KNOWN(cudaErrorUnknown, "unknown error"),
};

static const char *describe_error(cudaError_t code, bool by_name) {
    for (size_t i = 0; i < sizeof known_errors / sizeof *known_errors; i++) {
        if (known_errors[i].code == code) {
            return by_name ? known_errors[i].name : known_errors[i].text;
        }
    }
    return "unrecognized error code";
}

const char *cudaGetErrorName(cudaError_t code) {
    return describe_error(code, true);
}

const char *cudaGetErrorString(cudaError_t code) {
    return describe_error(code, false);
}
