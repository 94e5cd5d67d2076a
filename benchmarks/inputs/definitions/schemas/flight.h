#include <stdint.h>

typedef enum { IDLE, TAKEOFF, CRUISE, LANDING } phase_t;

struct vector { float x, y, z; };

struct motor {
    uint16_t rpm;
    int8_t celsius;
    unsigned stalled : 1;
};

struct sample {
    uint64_t micros;
    uint32_t sequence;
    phase_t phase;
    struct vector gyro, acceleration;
    double latitude, longitude;
    struct motor motors[4];
    unsigned armed : 1, satellites : 5, battery : 7;
    union { uint32_t word; uint8_t bytes[4]; } status;
    char waypoint[10];
};
