/* The program that `pulsar demo` crashes: a cache of map tiles with a bug in evict(). */

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CAPACITY 1
#define WORKERS 3

typedef struct Tile {
    long zoom;
    long number;
    struct Tile *newer;
    struct Tile *older;
} Tile;

typedef struct {
    Tile *newest;
    Tile *oldest;
    int count;
} Cache;

static Cache cache;
static Tile tiles[4];
static pthread_barrier_t started;

static void evict(Cache *from)
{
    (void)fputs("cache is full, evicting\n", stderr);
    from->oldest = from->oldest->newer;
    from->oldest->older = NULL; /* the bug: the cache may be empty now */
    from->count--;
}

static void cache_insert(Cache *into, Tile *tile)
{
    if (into->count == CAPACITY)
        evict(into);
    tile->older = into->newest;
    if (into->newest)
        into->newest->newer = tile;
    else
        into->oldest = tile;
    into->newest = tile;
    into->count++;
}

static void *load_tiles(void *unused)
{
    (void)pthread_setname_np(pthread_self(), "loader");
    for (size_t i = 0; i < sizeof tiles / sizeof *tiles; i++)
        cache_insert(&cache, &tiles[i]);
    return unused;
}

static void *wait_for_work(void *unused)
{
    (void)pthread_barrier_wait(&started);
    (void)pause();
    return unused;
}

int main(int argc, char **argv)
{
    (void)fprintf(stderr, "signing in to tiles.example with %s\n", argc > 2 ? argv[2] : "no token");

    pthread_t thread;
    (void)pthread_barrier_init(&started, NULL, WORKERS + 1);
    for (int i = 0; i < WORKERS; i++)
        if (pthread_create(&thread, NULL, wait_for_work, NULL) != 0)
            return EXIT_FAILURE;
    (void)pthread_barrier_wait(&started);

    if (pthread_create(&thread, NULL, load_tiles, NULL) != 0)
        return EXIT_FAILURE;
    return pthread_join(thread, NULL);
}
