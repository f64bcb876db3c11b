/* The build preprocesses this first, so that an unfit C library gets one clear message. */
#include <limits.h>

#if !defined(__GLIBC__) || __GLIBC_MINOR__ < 34
#error \
    "exitlab needs glibc 2.34 or later to build. Run `make static` on such a system, and copy it."
#endif
