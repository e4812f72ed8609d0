/* Each thread's last error, and the errors' names. */
#include "runtime/state.h"

_Thread_local cudaError_t wm_rt_last_error;
static _Thread_local bool refusal_unseen;

cudaError_t wm_rt_note(cudaError_t code) {
    wm_rt_last_error = code == cudaSuccess || code == cudaErrorNotReady ? wm_rt_last_error : code;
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
    return wm_rt_last_error;
}

cudaError_t cudaGetLastError(void) {
    const cudaError_t code = cudaPeekAtLastError();
    wm_rt_last_error = cudaSuccess;
    return code;
}

/* Programs print these, and some look for them. NVIDIA's library gives them with no GPU. */
static const char *describe_error(cudaError_t code, const char *function) {
    return ((const char *(*)(cudaError_t))wm_rt_real(wm_real_cudart, function))(code);
}

const char *cudaGetErrorName(cudaError_t code) {
    return describe_error(code, __func__);
}

const char *cudaGetErrorString(cudaError_t code) {
    return code == cudaSuccess ? "no error" : describe_error(code, __func__);
}
