#include <stdint.h>

#define NAME_SIZE 6

typedef enum { CALM, BREEZE, GALE } wind_t;

/* What a weather station logs each minute. */
struct reading {
    char name[NAME_SIZE];
    uint32_t time;        /* Seconds since 1970 */
    int16_t celsius[2];   /* Tenths: air, ground */
    wind_t wind : 2;
    unsigned battery : 7; /* Percent */
};
