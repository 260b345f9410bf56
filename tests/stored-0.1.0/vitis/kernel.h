#ifndef ALLO_KERNEL_H
#define ALLO_KERNEL_H

#include <stdint.h>
#include <hls_stream.h>

void relay(const int32_t src[4], int32_t dst[4]);

#endif
