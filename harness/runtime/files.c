/* Files read into or written from memory that is in flight. A system call would fail on its guards,
 * and raise no fault. */
#include "runtime/work.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

/* The C library's own, with the guards lifted if they cover any of the bytes. */
#define PASS_ON(name, memory, unit, wanted, writes, ...)                                           \
    static __typeof__(name) *own;                                                                  \
    own = own != NULL ? own : (__typeof__(own))dlsym(RTLD_NEXT, #name);                            \
    const bool lifted = wm_rt_guards_lift_for((uintptr_t)(memory), (unit) * (wanted));             \
    const __typeof__(own(__VA_ARGS__)) done = own(__VA_ARGS__);                                    \
    if (lifted) {                                                                                  \
        tell_use((uintptr_t)(memory),                                                              \
                 (ssize_t)done < 0 ? 0                                                             \
                                   : (unit) * ((size_t)done < (wanted) ? (size_t)done : (wanted)), \
                 writes);                                                                          \
    }                                                                                              \
    return done

#define WEAK __attribute__((weak))

static void tell_use(uintptr_t address, size_t bytes, bool writes) {
    const int cause = errno;
    {
        WM_RT_ENTER;
        wm_rt_host_uses(address, bytes, writes);
        wm_rt_guards_restore();
    }
    errno = cause;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
WEAK ssize_t read(int file, void *to, size_t bytes) {
    PASS_ON(read, to, 1, bytes, true, file, to, bytes);
}

WEAK ssize_t pread(int file, void *to, size_t bytes, off_t offset) {
    PASS_ON(pread, to, 1, bytes, true, file, to, bytes, offset);
}

WEAK size_t fread(void *to, size_t size, size_t count, FILE *file) {
    PASS_ON(fread, to, size, count, true, to, size, count, file);
}

WEAK ssize_t write(int file, const void *from, size_t bytes) {
    PASS_ON(write, from, 1, bytes, false, file, from, bytes);
}

WEAK ssize_t pwrite(int file, const void *from, size_t bytes, off_t offset) {
    PASS_ON(pwrite, from, 1, bytes, false, file, from, bytes, offset);
}

WEAK size_t fwrite(const void *from, size_t size, size_t count, FILE *file) {
    PASS_ON(fwrite, from, size, count, false, from, size, count, file);
}

/* C++'s streams give their own buffer first, and the caller's last. */
WEAK ssize_t writev(int file, const struct iovec *pieces, int count) {
    const struct iovec last = count > 0 ? pieces[count - 1] : (struct iovec){0};
    PASS_ON(writev, last.iov_base, 1, last.iov_len, false, file, pieces, count);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
