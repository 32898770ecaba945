// stopwatch RUNS INPUT -- COMMAND... [-- COMMAND...]
// Runs the commands in turns, so that a change in the machine's load falls on them all. Prints a
// line for each: its median milliseconds on the wall and of the processor, and its peak megabytes.
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern char** environ;

typedef struct {
    char** arguments;
    double* wall;
    double* processor;
    long peak_kilobytes;
} Entrant;

static double milliseconds() {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return ((double)now.tv_sec * 1e3) + ((double)now.tv_nsec / 1e6);
}

static double in_milliseconds(struct timeval time) {
    return ((double)time.tv_sec * 1e3) + ((double)time.tv_usec / 1e3);
}

static void run_once(Entrant* entrant, size_t run, const posix_spawn_file_actions_t* files) {
    const double start = milliseconds();
    pid_t child = 0;
    struct rusage usage;
    if (posix_spawnp(&child, entrant->arguments[0], files, nullptr, entrant->arguments, environ) !=
            0 ||
        wait4(child, nullptr, 0, &usage) != child) {
        fprintf(stderr, "stopwatch: cannot run %s\n", entrant->arguments[0]);
        exit(1);
    }
    entrant->wall[run] = milliseconds() - start;
    entrant->processor[run] = in_milliseconds(usage.ru_utime) + in_milliseconds(usage.ru_stime);
    if (usage.ru_maxrss > entrant->peak_kilobytes) {
        entrant->peak_kilobytes = usage.ru_maxrss;
    }
}

static int compare(const void* left, const void* right) {
    const double difference = *(const double*)left - *(const double*)right;
    return (difference > 0) - (difference < 0);
}

static double median(double* values, size_t count) {
    qsort(values, count, sizeof(double), compare);
    return values[count / 2];
}

int main(int count, char** arguments) {
    const size_t runs = count > 4 ? strtoul(arguments[1], nullptr, 10) : 0;
    if (runs == 0) {
        fputs("usage: stopwatch RUNS INPUT -- COMMAND... [-- COMMAND...]\n", stderr);
        return 2;
    }
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, arguments[2], O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);

    Entrant* entrants = calloc((size_t)count, sizeof(Entrant));
    Entrant* end = entrants;
    for (int i = 3; i < count; ++i) {
        if (strcmp(arguments[i], "--") == 0) {
            arguments[i] = nullptr;
            *end++ = (Entrant){.arguments = &arguments[i + 1],
                               .wall = calloc(runs, sizeof(double)),
                               .processor = calloc(runs, sizeof(double))};
        }
    }
    for (size_t run = 0; run < runs; ++run) {
        for (Entrant* entrant = entrants; entrant != end; ++entrant) {
            run_once(entrant, run, &files);
        }
    }
    for (const Entrant* entrant = entrants; entrant != end; ++entrant) {
        printf("%f %f %f\n", median(entrant->wall, runs), median(entrant->processor, runs),
               (double)entrant->peak_kilobytes / 1024);
    }
}
