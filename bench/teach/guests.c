#include "bench/teach/guests.h"

#include "bench/util/parse.h"

/* teach.mk names the file if it found a compiler for it. */
#ifdef OTHER_IMAGE
EMBED_FILE(other_image, OTHER_IMAGE);
static const unsigned char *const other_file = other_image;
#else
static const unsigned char *const other_file = NULL;
#endif

int guest_for_arch(const char *arch, struct image *image, struct error *error)
{
    static const char *const names[] = {"x86_64", "x86", "arm64", "aarch64", NULL};
    static const Elf64_Half machines[] = {EM_X86_64, EM_X86_64, EM_AARCH64, EM_AARCH64};

    *image = image_native();
    if (!arch)
        return 0;

    int choice = parse_choice("--arch", arch, names, error);
    TRY(choice);
    if (machines[choice] == image->header->e_machine)
        return 0;
    if (!other_file)
        return error_unsupported(
            error,
            "this exitlab was built without the %s guest; install %s-linux-gnu-gcc, then "
            "make clean and build again",
            names[choice], machines[choice] == EM_X86_64 ? "x86_64" : "aarch64");
    *image = image_from(other_file);
    return 0;
}
