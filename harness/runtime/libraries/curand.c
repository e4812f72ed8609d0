/* cuRAND's host API. NVIDIA's own generator for the host makes the numbers, which are those that
 * its generator for the device would, and they are then copied there. */
#include "runtime/work.h"

/* A toolkit may lack the header that declares these. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum {
    RAND_NOT_INITIALIZED = 101,
    RAND_LAUNCH_FAILURE = 201
};

typedef struct {
    void *real;
    bool for_host;
    cudaStream_t stream;
} generator;

#define REAL_RAND(name, ...) ((int (*)(__VA_ARGS__))wm_rt_real(wm_real_curand, name))

static int create_generator(generator **made, int type, bool for_host) {
    *made = wm_rt_clone(&(generator){.for_host = for_host}, sizeof **made);
    return REAL_RAND("curandCreateGeneratorHost", void **, int)(&(*made)->real, type);
}

int curandCreateGenerator(generator **made, int type) {
    return create_generator(made, type, false);
}

int curandCreateGeneratorHost(generator **made, int type) {
    return create_generator(made, type, true);
}

int curandDestroyGenerator(generator *own) {
    const int status = own == NULL ? RAND_NOT_INITIALIZED : REAL_RAND(__func__, void *)(own->real);
    free(own);
    return status;
}

int curandSetStream(generator *own, cudaStream_t stream) {
    return own == NULL ? RAND_NOT_INITIALIZED : (own->stream = stream, 0);
}

int curandGenerateSeeds(const generator *own) {
    return own == NULL ? RAND_NOT_INITIALIZED : REAL_RAND(__func__, void *)(own->real);
}

int curandGetVersion(int *version) {
    return REAL_RAND(__func__, int *)(version);
}

#define RAND_SETTING(name, Type)                                                                   \
    int name(const generator *own, Type value) {                                                   \
        return own == NULL ? RAND_NOT_INITIALIZED                                                  \
                           : REAL_RAND(#name, void *, Type)(own->real, value);                     \
    }

RAND_SETTING(curandSetPseudoRandomGeneratorSeed, unsigned long long)
RAND_SETTING(curandSetGeneratorOffset, unsigned long long)
RAND_SETTING(curandSetGeneratorOrdering, int)
RAND_SETTING(curandSetQuasiRandomGeneratorDimensions, unsigned)

/* Tables for the device API. */
int curandGetDirectionVectors32(void *vectors, int set) {
    return REAL_RAND(__func__, void *, int)(vectors, set);
}

int curandGetDirectionVectors64(void *vectors, int set) {
    return REAL_RAND(__func__, void *, int)(vectors, set);
}

static void *begin_drawing(const generator *own, void *to, size_t bytes) {
    enum cudaStreamCaptureStatus capturing = cudaStreamCaptureStatusNone;
    if (cudaStreamIsCapturing(own->stream, &capturing) == cudaSuccess &&
        capturing != cudaStreamCaptureStatusNone) {
        wm_rt_lack("cuRAND in a capture");
    }
    return own->for_host ? to : wm_rt_new(bytes);
}

static int end_drawing(const generator *own, void *to, void *drawn, size_t bytes, int status) {
    if (own->for_host) {
        return status;
    }
    if (status == 0 &&
        cudaMemcpyAsync(to, drawn, bytes, cudaMemcpyHostToDevice, own->stream) != cudaSuccess) {
        status = RAND_LAUNCH_FAILURE;
    }
    free(drawn);
    return status;
}

#define LISTED(...) __VA_ARGS__
#define DRAW(name, Type, parameters, arguments)                                                    \
    int name(const generator *own, Type *to, size_t count LISTED parameters) {                     \
        if (own == NULL) {                                                                         \
            return RAND_NOT_INITIALIZED;                                                           \
        }                                                                                          \
        Type *drawn = begin_drawing(own, to, count * sizeof *to);                                  \
        return end_drawing(own, to, drawn, count * sizeof *to,                                     \
                           REAL_RAND(#name, void *, Type *, size_t LISTED parameters)(             \
                               own->real, drawn, count LISTED arguments));                         \
    }

DRAW(curandGenerate, unsigned, (), ())
DRAW(curandGenerateLongLong, unsigned long long, (), ())
DRAW(curandGenerateUniform, float, (), ())
DRAW(curandGenerateUniformDouble, double, (), ())
DRAW(curandGenerateNormal, float, (, float mean, float deviation), (, mean, deviation))
DRAW(curandGenerateNormalDouble, double, (, double mean, double deviation), (, mean, deviation))
DRAW(curandGenerateLogNormal, float, (, float mean, float deviation), (, mean, deviation))
DRAW(curandGenerateLogNormalDouble, double, (, double mean, double deviation), (, mean, deviation))
DRAW(curandGeneratePoisson, unsigned, (, double mean), (, mean))
