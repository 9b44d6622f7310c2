/* stopwatch RESULT COMMAND...: writes "wall-seconds cpu-seconds peak-KiB" to RESULT.
 *
 * A child's peak memory starts at its parent's, so Python cannot take this measure itself. */

#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOT_STARTED 127
#define SIGNALLED 128

static double now(void)
{
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
    pid_t child = 0;
    int status = 0;
    struct rusage usage;
    double start = now();
    if (argc < 3 || posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ) != 0 ||
        wait4(child, &status, 0, &usage) < 0)
        return NOT_STARTED;
    double wall = now() - start;

    FILE *result = fopen(argv[1], "w");
    if (!result)
        return NOT_STARTED;
    (void)fprintf(result, "%.9f %.6f %ld\n", wall,
                  seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss);
    (void)fclose(result);
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
}
