/* cuBLAS and cuRAND against plain loops. Every value is a small whole number, so all is exact. */
#include "check.h"

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <curand.h>
#include <math.h>
#include <string.h>
#include <vector>

#define BLAS(call) EXPECT((call) == CUBLAS_STATUS_SUCCESS)
#define RAND(call) EXPECT((call) == CURAND_STATUS_SUCCESS)
#define EACH(index, count) for (int index = 0; index < (count); index++)

enum {
    M = 5,
    N = 4,
    K = 3,
    LD = 7,
    STRIDE = LD * 8,
    BATCH = 2,
    SIZE = BATCH * STRIDE
};

static cublasHandle_t h;
static const cublasOperation_t ways[] = {CUBLAS_OP_N, CUBLAS_OP_T};
static const cublasFillMode_t LOWER = CUBLAS_FILL_MODE_LOWER;

/* `want` is the host's copy, which a test changes as the routine should change the device's. */
template <typename T>
struct data {
    double want[SIZE];
    T *device;
    data() {
        T values[SIZE];
        EACH(i, SIZE) {
            values[i] = (T)(float)(want[i] = rand() % 7 - 3);
        }
        CUDA(cudaMalloc(&device, sizeof values));
        BLAS(cublasSetVector(SIZE, sizeof(T), values, 1, device, 1));
    }
    ~data() {
        CUDA(cudaFree(device));
    }
    double &operator()(int row, int column, cublasOperation_t way = CUBLAS_OP_N) {
        return want[way == CUBLAS_OP_N ? column * LD + row : row * LD + column];
    }
    double symmetric(int row, int column) {
        return (*this)(std::max(row, column), std::min(row, column));
    }
    /* Below a diagonal of ones. */
    double triangular(int row, int column) {
        return row == column ? 1 : row > column ? (*this)(row, column) : 0;
    }
    bool right() {
        T values[SIZE];
        bool all = true;
        BLAS(cublasGetVector(SIZE, sizeof(T), device, 1, values, 1));
        EACH(i, SIZE) {
            all &= (float)values[i] == want[i];
        }
        return all;
    }
    operator T *() {
        return device;
    }
};

/* c = 2 a b - c */
template <typename In, typename Out, typename Call>
static void product(int batch, Call call) {
    for (cublasOperation_t s : ways) {
        for (cublasOperation_t t : ways) {
            data<In> a, b;
            data<Out> c;
            BLAS(call(s, t, a.device, b.device, c.device));
            EACH(at, batch * M * N) {
                const int i = at % M, j = at / M % N, first = at / (M * N) * STRIDE;
                double sum = 0;
                EACH(k, K) {
                    sum += (&a(i, k, s))[first] * (&b(k, j, t))[first];
                }
                (&c(i, j))[first] = 2 * sum - (&c(i, j))[first];
            }
            EXPECT(c.right());
        }
    }
}

template <typename T>
struct listed {
    T **device;
    listed(T *first) {
        T *members[BATCH] = {first, first + STRIDE};
        CUDA(cudaMalloc(&device, sizeof members));
        CUDA(cudaMemcpy(device, members, sizeof members, cudaMemcpyHostToDevice));
    }
    ~listed() {
        CUDA(cudaFree(device));
    }
};

#define PRODUCT(In, Out, batch, ...)                                                               \
    product<In, Out>(batch, [&](cublasOperation_t s, cublasOperation_t t, In *a, In *b, Out *c) {  \
        return __VA_ARGS__;                                                                        \
    })

template <typename T, typename Plain, typename Strided, typename Listed>
static void products(Plain gemm, Strided strided, Listed batched) {
    const T two = 2.0f, minus = -1.0f;
    PRODUCT(T, T, 1, gemm(h, s, t, M, N, K, &two, a, LD, b, LD, &minus, c, LD));
    PRODUCT(T, T, BATCH,
            strided(h, s, t, M, N, K, &two, a, LD, STRIDE, b, LD, STRIDE, &minus, c, LD, STRIDE,
                    BATCH));
    PRODUCT(T, T, BATCH,
            batched(h, s, t, M, N, K, &two, listed<T>(a).device, LD, listed<T>(b).device, LD,
                    &minus, listed<T>(c).device, LD, BATCH));
}

static void mixed_products() {
    const float two = 2, minus = -1;
    const int whole_two = 2, whole_minus = -1;
    const cublasGemmAlgo_t any = CUBLAS_GEMM_DEFAULT;
    PRODUCT(half, float, 1,
            cublasSgemmEx(h, s, t, M, N, K, &two, a, CUDA_R_16F, LD, b, CUDA_R_16F, LD, &minus, c,
                          CUDA_R_32F, LD));
    PRODUCT(int8_t, int, 1,
            cublasGemmEx(h, s, t, M, N, K, &whole_two, a, CUDA_R_8I, LD, b, CUDA_R_8I, LD,
                         &whole_minus, c, CUDA_R_32I, LD, CUBLAS_COMPUTE_32I, any));
    PRODUCT(nv_bfloat16, nv_bfloat16, BATCH,
            cublasGemmStridedBatchedEx(h, s, t, M, N, K, &two, a, CUDA_R_16BF, LD, STRIDE, b,
                                       CUDA_R_16BF, LD, STRIDE, &minus, c, CUDA_R_16BF, LD, STRIDE,
                                       BATCH, CUBLAS_COMPUTE_32F, any));
    PRODUCT(float, float, BATCH,
            cublasGemmBatchedEx(h, s, t, M, N, K, &two, (void **)listed<float>(a).device,
                                CUDA_R_32F, LD, (void **)listed<float>(b).device, CUDA_R_32F, LD,
                                &minus, (void **)listed<float>(c).device, CUDA_R_32F, LD, BATCH,
                                CUBLAS_COMPUTE_32F_FAST_TF32, any));
}

/* x has an increment of 2, and y of 3. */
template <typename T, typename Axpy, typename Scal, typename Copy, typename Swap, typename Rot>
static void vectors(Axpy axpy, Scal scal, Copy copy, Swap swap, Rot rot) {
    data<T> x, y, z;
    const T two = 2, minus = -1;
    BLAS(axpy(h, M, &two, x, 2, y, 3));
    BLAS(scal(h, M, &minus, x, 2));
    BLAS(copy(h, M, y, 3, z, 1));
    BLAS(swap(h, M, x, 2, z, 1));
    BLAS(rot(h, M, y, 3, z, 1, &two, &minus));
    EACH(i, M) {
        const double sum = y.want[3 * i] + 2 * x.want[2 * i], negated = -x.want[2 * i];
        x.want[2 * i] = sum;
        y.want[3 * i] = 2 * sum - negated;
        z.want[i] = 2 * negated + sum;
    }
    EXPECT(x.right() && y.right() && z.right());
}

template <typename T, typename Dot, typename Sum, typename Index>
static void reductions(Dot dot, Sum nrm2, Sum asum, Index amax, Index amin) {
    data<T> x, y;
    T got[3];
    double product = 0, squares = 0, sizes = 0;
    int most = 0, least = 0, places[2];
    EACH(i, 20) {
        product += x.want[2 * i] * y.want[i];
        squares += x.want[2 * i] * x.want[2 * i];
        sizes += fabs(x.want[2 * i]);
        most = fabs(y.want[i]) > fabs(y.want[most]) ? i : most;
        least = fabs(y.want[i]) < fabs(y.want[least]) ? i : least;
    }
    BLAS(dot(h, 20, x, 2, y, 1, &got[0]));
    BLAS(nrm2(h, 20, x, 2, &got[1]));
    BLAS(asum(h, 20, x, 2, &got[2]));
    BLAS(amax(h, 20, y, 1, &places[0]));
    BLAS(amin(h, 20, y, 1, &places[1]));
    EXPECT(got[0] == product && fabs(got[1] - sqrt(squares)) < 1e-5 && got[2] == sizes);
    EXPECT(places[0] == most + 1 && places[1] == least + 1);
    BLAS(cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE));
    BLAS(dot(h, 20, x, 2, y, 1, y.device + 30));
    BLAS(cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST));
    y.want[30] = product;
    EXPECT(y.right());
}

template <typename T, typename Gemv, typename Ger, typename Symv, typename Syr, typename Triangular>
static void second_level(Gemv gemv, Ger ger, Symv symv, Syr syr, Triangular trmv, Triangular trsv) {
    data<T> a, x, y;
    const T two = 2, one = 1;
    for (cublasOperation_t t : ways) {
        BLAS(gemv(h, t, M, N, &two, a, LD, x, 2, &one, y, 1));
        EACH(i, M * N) {
            const int row = t == CUBLAS_OP_N ? i % M : i / M,
                      column = t == CUBLAS_OP_N ? i / M : i % M;
            y.want[row] += 2 * a(row, column, t) * x.want[2 * column];
        }
    }
    BLAS(symv(h, LOWER, M, &two, a, LD, x, 2, &one, y, 1));
    EACH(i, M * M) {
        y.want[i % M] += 2 * a.symmetric(i % M, i / M) * x.want[i / M * 2];
    }
    EXPECT(y.right());
    BLAS(trmv(h, LOWER, CUBLAS_OP_N, CUBLAS_DIAG_UNIT, M, a, LD, x, 1));
    const std::vector<double> before(x.want, x.want + M);
    EACH(i, M * M) {
        x.want[i % M] += i % M > i / M ? a(i % M, i / M) * before[i / M] : 0;
    }
    EXPECT(x.right());
    BLAS(trsv(h, LOWER, CUBLAS_OP_N, CUBLAS_DIAG_UNIT, M, a, LD, x, 1));
    std::copy(before.begin(), before.end(), x.want);
    BLAS(ger(h, M, N, &two, x, 1, y, 1, a, LD));
    BLAS(syr(h, LOWER, M, &two, x, 1, a, LD));
    EACH(at, M * M) {
        const int i = at % M, j = at / M;
        a(i, j) += 2 * x.want[i] * ((j < N ? y.want[j] : 0) + (i >= j ? x.want[j] : 0));
    }
    EXPECT(x.right() && a.right());
}

template <typename T, typename Symm, typename Syrk, typename Syr2k, typename Trmm, typename Trsm,
          typename Geam>
static void third_level(Symm symm, Syrk syrk, Syr2k syr2k, Trmm trmm, Trsm trsm, Geam geam) {
    data<T> a, b, c, d;
    const T two = 2, one = 1;
    BLAS(symm(h, CUBLAS_SIDE_RIGHT, LOWER, M, N, &two, a, LD, b, LD, &one, c, LD));
    BLAS(syrk(h, LOWER, CUBLAS_OP_T, M, K, &two, a, LD, &one, c, LD));
    BLAS(syr2k(h, LOWER, CUBLAS_OP_N, M, K, &one, a, LD, b, LD, &one, c, LD));
    BLAS(trmm(h, CUBLAS_SIDE_LEFT, LOWER, CUBLAS_OP_N, CUBLAS_DIAG_UNIT, M, N, &two, a, LD, b, LD,
              d, LD));
    EACH(at, M * M) {
        const int i = at % M, j = at / M;
        d(i, j) = j < N ? 0 : d(i, j);
        EACH(k, M) {
            c(i, j) += j < N && k < N ? 2 * b(i, k) * a.symmetric(k, j) : 0;
            c(i, j) +=
                i >= j && k < K ? 2 * a(k, i) * a(k, j) + a(i, k) * b(j, k) + b(i, k) * a(j, k) : 0;
            d(i, j) += j < N ? 2 * a.triangular(i, k) * b(k, j) : 0;
        }
    }
    EXPECT(b.right() && c.right() && d.right());
    BLAS(trsm(h, CUBLAS_SIDE_LEFT, LOWER, CUBLAS_OP_N, CUBLAS_DIAG_UNIT, M, N, &one, a, LD, d, LD));
    BLAS(geam(h, CUBLAS_OP_T, CUBLAS_OP_N, M, N, &two, a, LD, &one, b, LD, c, LD));
    EACH(at, M * N) {
        d(at % M, at / M) = 2 * b(at % M, at / M);
        c(at % M, at / M) = 2 * a(at / M, at % M) + b(at % M, at / M);
    }
    EXPECT(c.right() && d.right());
}

/* (1 + 2i) goes through each routine in turn. */
template <typename Z, typename Axpy, typename Scal, typename Copy, typename Swap, typename Gemv,
          typename Gemm>
static void complex_numbers(Axpy axpy, Scal scal, Copy copy, Swap swap, Gemv gemv, Gemm gemm) {
    const Z i = {0, 1}, one = {1, 0};
    Z *z;
    CUDA(cudaMallocManaged(&z, 3 * sizeof *z));
    z[0] = {1, 2}, z[2] = {0, 0};
    BLAS(copy(h, 1, z, 1, z + 1, 1));
    BLAS(scal(h, 1, &i, z + 1, 1));
    BLAS(axpy(h, 1, &i, z + 1, 1, z + 2, 1));
    BLAS(swap(h, 1, z, 1, z + 1, 1));
    BLAS(gemv(h, CUBLAS_OP_C, 1, 1, &one, z, 1, z + 1, 1, &one, z + 2, 1));
    BLAS(gemm(h, CUBLAS_OP_N, CUBLAS_OP_C, 1, 1, 1, &i, z, 1, z + 1, 1, &one, z + 2, 1));
    CUDA(cudaDeviceSynchronize());
    EXPECT(z[0].x == -2 && z[0].y == 1 && z[2].x == -6 && z[2].y == -7);
    CUDA(cudaFree(z));
}

static void handles() {
    cublasLtHandle_t light;
    cublasPointerMode_t pointers;
    cublasMath_t maths;
    cublasAtomicsMode_t atomics;
    cudaStream_t stream, seen;
    data<float> a;
    float rows[2][2] = {{8, 9}, {10, 11}}, back[2][2];
    int version = 0;
    CUDA(cudaStreamCreate(&stream));
    BLAS(cublasLtCreate(&light));
    BLAS(cublasLtDestroy(light));
    BLAS(cublasSetStream(h, stream));
    BLAS(cublasSetMathMode(h, CUBLAS_TF32_TENSOR_OP_MATH));
    BLAS(cublasSetAtomicsMode(h, CUBLAS_ATOMICS_ALLOWED));
    BLAS(cublasSetWorkspace(h, nullptr, 0));
    BLAS(cublasGetStream(h, &seen));
    BLAS(cublasGetMathMode(h, &maths));
    BLAS(cublasGetAtomicsMode(h, &atomics));
    BLAS(cublasGetPointerMode(h, &pointers));
    BLAS(cublasGetVersion(h, &version));
    EXPECT(seen == stream && maths == CUBLAS_TF32_TENSOR_OP_MATH &&
           atomics == CUBLAS_ATOMICS_ALLOWED);
    EXPECT(pointers == CUBLAS_POINTER_MODE_HOST && version / 10000 == CUBLAS_VER_MAJOR);
    const cublasStatus_t refused = cublasSger(h, M, N, *rows, a, 1, a, 1, a, M - 1);
    EXPECT(strcmp(cublasGetStatusName(refused), "CUBLAS_STATUS_INVALID_VALUE") == 0);
    EXPECT(strstr(cublasGetStatusString(refused), "value") != nullptr);
    BLAS(cublasSetMatrix(2, 2, sizeof(float), rows, 2, a, LD));
    BLAS(cublasSetMatrixAsync(1, 2, sizeof(float), rows, 2, a.device + 2, LD, stream));
    BLAS(cublasSetVectorAsync(2, sizeof(float), rows[1], 1, a.device + 3, LD, stream));
    BLAS(cublasGetMatrix(2, 2, sizeof(float), a.device + 1, LD, back, 2));
    EXPECT(back[0][0] == 9 && back[0][1] == 8 && back[1][0] == 11 && back[1][1] == 10);
    BLAS(cublasGetMatrixAsync(2, 1, sizeof(float), a, LD, back[0], 2, stream));
    BLAS(cublasGetVectorAsync(2, sizeof(float), a.device + 3, LD, back[1], 1, stream));
    CUDA(cudaStreamSynchronize(stream));
    EXPECT(memcmp(back, rows, sizeof rows) == 0);
    BLAS(cublasSetMathMode(h, CUBLAS_DEFAULT_MATH));
}

/* The device gets what a generator for the host gives. */
template <typename T, typename Draw>
static void draw(curandRngType_t type, Draw call) {
    curandGenerator_t generators[2];
    T *device, drawn[2][16];
    CUDA(cudaMalloc(&device, sizeof *drawn));
    RAND(curandCreateGenerator(&generators[0], type));
    RAND(curandCreateGeneratorHost(&generators[1], type));
    EACH(side, 2) {
        RAND(type == CURAND_RNG_PSEUDO_DEFAULT
                 ? curandSetPseudoRandomGeneratorSeed(generators[side], 7)
                 : curandSetQuasiRandomGeneratorDimensions(generators[side], 2));
        RAND(curandSetGeneratorOrdering(generators[side], type == CURAND_RNG_PSEUDO_DEFAULT
                                                              ? CURAND_ORDERING_PSEUDO_DEFAULT
                                                              : CURAND_ORDERING_QUASI_DEFAULT));
        RAND(curandSetGeneratorOffset(generators[side], 4));
        RAND(curandSetStream(generators[side], 0));
        RAND(curandGenerateSeeds(generators[side]));
        RAND(call(generators[side], side == 0 ? device : drawn[1]));
        RAND(curandDestroyGenerator(generators[side]));
    }
    CUDA(cudaMemcpy(drawn[0], device, sizeof *drawn, cudaMemcpyDeviceToHost));
    EXPECT(memcmp(drawn[0], drawn[1], sizeof *drawn) == 0 && drawn[0][1] != drawn[0][2]);
    CUDA(cudaFree(device));
}

#define DRAW(T, type, call, ...)                                                                   \
    draw<T>(CURAND_RNG_##type,                                                                     \
            [](curandGenerator_t g, T *to) { return call(g, to, 16, ##__VA_ARGS__); })

static void random_numbers() {
    curandDirectionVectors32_t *narrow;
    curandDirectionVectors64_t *wide;
    int version = 0;
    RAND(curandGetVersion(&version));
    RAND(curandGetDirectionVectors32(&narrow, CURAND_DIRECTION_VECTORS_32_JOEKUO6));
    RAND(curandGetDirectionVectors64(&wide, CURAND_DIRECTION_VECTORS_64_JOEKUO6));
    EXPECT(version > 0 && narrow[0][0] == 1U << 31 && wide[0][0] == 1ULL << 63);
    DRAW(unsigned, PSEUDO_DEFAULT, curandGenerate);
    DRAW(unsigned long long, QUASI_SOBOL64, curandGenerateLongLong);
    DRAW(float, PSEUDO_DEFAULT, curandGenerateUniform);
    DRAW(double, PSEUDO_DEFAULT, curandGenerateUniformDouble);
    DRAW(float, PSEUDO_DEFAULT, curandGenerateNormal, 1, 2);
    DRAW(double, PSEUDO_DEFAULT, curandGenerateNormalDouble, 1, 2);
    DRAW(float, PSEUDO_DEFAULT, curandGenerateLogNormal, 1, 2);
    DRAW(double, PSEUDO_DEFAULT, curandGenerateLogNormalDouble, 1, 2);
    DRAW(unsigned, PSEUDO_DEFAULT, curandGeneratePoisson, 1000);
}

int main() {
    BLAS(cublasCreate(&h));
    products<float>(cublasSgemm, cublasSgemmStridedBatched, cublasSgemmBatched);
    products<double>(cublasDgemm, cublasDgemmStridedBatched, cublasDgemmBatched);
    products<half>(cublasHgemm, cublasHgemmStridedBatched, cublasHgemmBatched);
    mixed_products();
    handles();
    vectors<float>(cublasSaxpy, cublasSscal, cublasScopy, cublasSswap, cublasSrot);
    vectors<double>(cublasDaxpy, cublasDscal, cublasDcopy, cublasDswap, cublasDrot);
    reductions<float>(cublasSdot, cublasSnrm2, cublasSasum, cublasIsamax, cublasIsamin);
    reductions<double>(cublasDdot, cublasDnrm2, cublasDasum, cublasIdamax, cublasIdamin);
    second_level<float>(cublasSgemv, cublasSger, cublasSsymv, cublasSsyr, cublasStrmv, cublasStrsv);
    second_level<double>(cublasDgemv, cublasDger, cublasDsymv, cublasDsyr, cublasDtrmv,
                         cublasDtrsv);
    third_level<float>(cublasSsymm, cublasSsyrk, cublasSsyr2k, cublasStrmm, cublasStrsm,
                       cublasSgeam);
    third_level<double>(cublasDsymm, cublasDsyrk, cublasDsyr2k, cublasDtrmm, cublasDtrsm,
                        cublasDgeam);
    complex_numbers<cuComplex>(cublasCaxpy, cublasCscal, cublasCcopy, cublasCswap, cublasCgemv,
                               cublasCgemm);
    complex_numbers<cuDoubleComplex>(cublasZaxpy, cublasZscal, cublasZcopy, cublasZswap,
                                     cublasZgemv, cublasZgemm);
    random_numbers();
    BLAS(cublasDestroy(h));
}
