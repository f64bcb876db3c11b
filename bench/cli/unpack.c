/* The command's kernel_unpack(), which replaces the library's refusal. */
#define ZLIB_CONST
#include <limits.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "vmm/linux/file.h"
#include "vmm/text.h"

#define ZLIB_EXPECT_GZIP 16 /* added to the window's bits */

static int refuse_damage(const char *format, const char *detail, struct error *error)
{
    return error_input(error, "is truncated or damaged (%s: %s); copy it again", format, detail);
}

static int refuse_size(size_t capacity, struct error *error)
{
    return error_input(error, "unpacks to more than the limit of %llu MiB; name an unpacked copy",
                       capacity / MIB);
}

static int refuse_memory(struct error *error)
{
    return error_failed(error, ENOMEM, "cannot be unpacked; raise the memory limit");
}

static ssize_t unpack_gzip(struct span packed, void *into, size_t capacity, struct error *error)
{
    z_stream stream = {.next_in = packed.start,
                       .avail_in = (uInt)min_u64(packed.bytes, UINT_MAX),
                       .next_out = into,
                       .avail_out = (uInt)min_u64(capacity, UINT_MAX)};

    if (inflateInit2(&stream, MAX_WBITS + ZLIB_EXPECT_GZIP) != Z_OK)
        return refuse_memory(error);

    int status = inflate(&stream, Z_FINISH);
    const char *detail = stream.msg ? stream.msg : "the stream does not end";
    inflateEnd(&stream);
    if (status == Z_STREAM_END)
        return (ssize_t)stream.total_out;
    if (status == Z_MEM_ERROR)
        return refuse_memory(error);
    return stream.avail_out ? refuse_damage("gzip", detail, error) : refuse_size(capacity, error);
}

/* Linux's build appends the unpacked size to the frame, and zstd would take that for another. */
static ssize_t unpack_zstd(struct span packed, void *into, size_t capacity, struct error *error)
{
    size_t result = ZSTD_findFrameCompressedSize(packed.start, packed.bytes);

    if (!ZSTD_isError(result))
        result = ZSTD_decompress(into, capacity, packed.start, result);
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error:
        return (ssize_t)result;
    case ZSTD_error_memory_allocation:
        return refuse_memory(error);
    case ZSTD_error_dstSize_tooSmall:
        return refuse_size(capacity, error);
    default:
        return refuse_damage("zstd", ZSTD_getErrorName(result), error);
    }
}

ssize_t kernel_unpack(struct span packed, void *into, size_t capacity, struct error *error)
{
    if (bytes_start_with(packed.start, packed.bytes, GZIP_MAGIC))
        return unpack_gzip(packed, into, capacity, error);
    if (bytes_start_with(packed.start, packed.bytes, ZSTD_MAGIC))
        return unpack_zstd(packed, into, capacity, error);
    return error_set(error, ERROR_INPUT, ENOSYS,
                     "is packed with neither gzip nor zstd; name an unpacked copy");
}
