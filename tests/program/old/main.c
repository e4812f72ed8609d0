/* C from before C99, in which `inline` also defines a function. */
#include <stdio.h>
#include <time.h>

int launch(int weight);

inline int twice(int number) {
    return 2 * number;
}

int main(void) {
    printf("first second: %ld\n", (long)time(NULL));
    return launch(twice(1));
}
