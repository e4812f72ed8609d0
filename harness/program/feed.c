#include "program/feed.h"

#include "base/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 4096 /* a pipe of this size can be written to only when it is empty */
};

wm_status wm_input_log_open(const char *path, wm_input_log *log, wm_error *error) {
    log->file = path == NULL ? memfd_create("input", MFD_CLOEXEC)
                             : open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return log->file >= 0
               ? WM_OK
               : WM_FAIL(error, WM_ENVIRONMENT, "cannot keep standard input: %s", strerror(errno));
}

void wm_input_log_close(const wm_input_log *log) {
    close(log->file);
}

bool wm_feed_open(wm_feed *feed, const wm_input_log *log) {
    struct stat facts;
    const mode_t kind = log != NULL && fstat(STDIN_FILENO, &facts) == 0 ? facts.st_mode : 0;
    int ends[2] = {-1, -1};
    *feed = (wm_feed){.log = log, .reading = -1, .writing = -1};
    if (S_ISREG(kind)) {
        /* Opened anew, it has a position of its own. */
        feed->reading = open("/proc/self/fd/0", O_RDONLY | O_CLOEXEC);
        return lseek(feed->reading, lseek(STDIN_FILENO, 0, SEEK_CUR), SEEK_SET) >= 0;
    }
    if (!S_ISFIFO(kind) && !S_ISSOCK(kind)) {
        feed->reading = memfd_create("input", MFD_CLOEXEC);
        return feed->reading >= 0;
    }
    const bool made = pipe2(ends, O_CLOEXEC) == 0;
    feed->reading = ends[0];
    feed->writing = ends[1];
    return made && fcntl(feed->writing, F_SETPIPE_SZ, PIECE_BYTES) >= 0;
}

static void stop_writing(wm_feed *feed) {
    if (feed->writing >= 0) {
        close(feed->writing);
    }
    feed->writing = -1;
}

void wm_feed_close(wm_feed *feed) {
    stop_writing(feed);
    if (feed->reading >= 0) {
        close(feed->reading);
    }
    feed->reading = -1;
}

struct pollfd wm_feed_wish(const wm_feed *feed) {
    return feed->starved ? (struct pollfd){STDIN_FILENO, POLLIN}
                         : (struct pollfd){feed->writing, POLLOUT};
}

/* Moves what the program has read from standard input to the log, unless another has. */
static bool log_what_was_read(const wm_feed *feed) {
    char piece[PIECE_BYTES];
    const off_t logged = lseek(feed->log->file, 0, SEEK_END);
    if (logged < 0 || (uint64_t)logged >= feed->given) {
        return logged >= 0;
    }
    const ssize_t bytes = read(STDIN_FILENO, piece, feed->given - (uint64_t)logged);
    return bytes > 0 && pwrite(feed->log->file, piece, (size_t)bytes, logged) == bytes;
}

/* Returns the bytes that it has given: 0 at the end of the input, or -1 with errno. */
static ssize_t give_more(const wm_feed *feed) {
    char piece[PIECE_BYTES];
    ssize_t bytes = pread(feed->log->file, piece, sizeof piece, (off_t)feed->given);
    bytes = bytes == 0 ? recv(STDIN_FILENO, piece, sizeof piece, MSG_PEEK | MSG_DONTWAIT) : bytes;
    if (bytes < 0 && errno == ENOTSOCK) {
        return tee(STDIN_FILENO, feed->writing, PIECE_BYTES, SPLICE_F_NONBLOCK);
    }
    return bytes <= 0 ? bytes : write(feed->writing, piece, (size_t)bytes);
}

wm_status wm_feed_step(wm_feed *feed, wm_error *error) {
    int unread = 0;
    if (feed->writing < 0 || (ioctl(feed->reading, FIONREAD, &unread) == 0 && unread > 0)) {
        return WM_OK;
    }
    if (feed->given > WM_LIMIT_PIPED_BYTES) {
        return WM_FAIL(
            error, WM_FAULT,
            "the program reads more than the limit of %d GiB from a pipe; give it a file",
            (int)(WM_LIMIT_PIPED_BYTES / WM_GIB));
    }
    const int log = feed->log->file;
    const bool logged =
        fcntl(log, F_SETLKW, &(struct flock){.l_type = F_WRLCK}) == 0 && log_what_was_read(feed);
    const ssize_t bytes = logged ? give_more(feed) : -1;
    const int cause = errno;
    fcntl(log, F_SETLK, &(struct flock){.l_type = F_UNLCK});
    feed->starved = logged && bytes < 0 && cause == EAGAIN;
    feed->given += bytes > 0 ? (uint64_t)bytes : 0;
    if (bytes == 0) {
        stop_writing(feed);
    }
    return bytes >= 0 || feed->starved
               ? WM_OK
               : WM_FAIL(error, WM_ENVIRONMENT, "cannot pass standard input on: %s",
                         strerror(cause));
}
