/* A handle's life, and what it is asked to measure. */
#include "bench/api/handle.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/probes/catalogue.h"
#include "bench/trace/timeline.h"
#include "vmm/arch.h"

#define KNOWN_FLAGS (EXITLAB_USE_FD | EXITLAB_KEEP_SAMPLES)
#define LARGEST_OPTIONS 4096 /* anything above is a size that was never set */

const char *exitlab_version(void)
{
    return EXITLAB_VERSION;
}

const char *exitlab_probe(size_t index, const char *key)
{
    struct selection all;

    catalogue_all(&all);
    if (index >= all.count || !key)
        return NULL;
    if (!strcmp(key, "name"))
        return all.choices[index].probe->name;
    return strcmp(key, "meaning") ? NULL : all.choices[index].probe->meaning;
}

int handle_check(const struct exitlab *lab)
{
    if (!lab)
        return -EINVAL;
    return lab->owner == getpid() ? 0 : -ECHILD;
}

int handle_outcome(struct exitlab *lab, int status)
{
    static const int codes[] = {
        [ERROR_INPUT] = -EINVAL,
        [ERROR_UNSUPPORTED] = -EOPNOTSUPP,
        [ERROR_NO_KVM] = -ENODEV,
        [ERROR_CANCELLED] = -ECANCELED,
    };

    if (status >= 0)
        return 0;
    if (lab->error.kind != ERROR_FAILED)
        return codes[lab->error.kind];
    /* A system call's errno must not pass for one that has a meaning of its own here. */
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (status == codes[i])
            return -EIO;
    return status == -ENOENT || status == -ECHILD ? -EIO : status;
}

/* Closes the warm VMs, since they are no longer what is asked for. The results stay readable. */
static void cool(struct exitlab *lab)
{
    for (size_t i = 0; i < lab->plan.count; i++)
        measurement_close_vm(lab->plan.measurements[i]);
    lab->warm = false;
}

void handle_forget(struct exitlab *lab, bool plan_too)
{
    if (plan_too)
        cool(lab);
    for (size_t i = 0; i < lab->plan.count; i++) {
        struct entry *entry = &lab->entries[i];

        result_free(&entry->result);
        json_decref(entry->json);
        entry->result.job = NULL;
        entry->json = NULL;
    }
    json_decref(lab->host_json);
    free(lab->json);
    lab->host_json = NULL;
    lab->json = NULL;
    if (!plan_too)
        return;
    plan_free(&lab->plan);
    free(lab->entries);
    lab->entries = NULL;
}

/* An older caller's struct is shorter, and a newer one's longer: what either lacks is zero. */
static int copy_options(struct exitlab_options *to, const struct exitlab_options *from,
                        struct error *error)
{
    if (!from->size || from->size > LARGEST_OPTIONS || from->size % sizeof(uint64_t))
        return error_input(error, "options.size is %zu; set it to sizeof(struct exitlab_options)",
                           from->size);
    memcpy(to, from, min_u64(from->size, sizeof(*to)));

    bool unknown = to->flags & ~(uint64_t)KNOWN_FLAGS;
    for (size_t i = sizeof(*to); i < from->size; i++)
        unknown |= ((const unsigned char *)from)[i] != 0;
    if (unknown)
        return error_input(error, "the options use something that libexitlab " EXITLAB_VERSION
                                  " lacks; zero the struct first, or upgrade the library");
    if (to->flags & EXITLAB_USE_FD && to->kvm_fd < 0)
        return error_input(error, "options.kvm_fd is %d; give an open descriptor of /dev/kvm",
                           to->kvm_fd);
    return 0;
}

static int open_handle(struct exitlab *lab, const struct exitlab_options *options)
{
    if (options)
        TRY(copy_options(&lab->options, options, &lab->error));
    return host_open(&lab->host,
                     &(struct host_options){.device = lab->options.device,
                                            .use_fd = lab->options.flags & EXITLAB_USE_FD,
                                            .fd = lab->options.kvm_fd,
                                            .kick_signal = lab->options.signal},
                     &lab->error);
}

int exitlab_open(struct exitlab **lab, const struct exitlab_options *options)
{
    if (!lab)
        return -EINVAL;

    struct exitlab *made = *lab = calloc(1, sizeof(*made));
    if (!made)
        return -ENOMEM;
    made->owner = getpid();
    made->opened_at = host_counter();
    made->settings = settings_default();
    made->plan = (struct plan){&made->host, timeline_attach};

    int status = open_handle(made, options);
    if (status < 0)
        made->open_error = made->error;
    else if ((status = host_check_kvm(&made->host, &made->error)) == 0)
        made->error = (struct error){0};
    return handle_outcome(made, status);
}

/* A forked child has neither the threads nor the guest memory, so it must leave all as it is. */
void exitlab_close(struct exitlab *lab)
{
    if (handle_check(lab) < 0)
        return;
    handle_forget(lab, true);
    if (!lab->open_error.code)
        host_close(&lab->host);
    free(lab);
}

const char *exitlab_error(const struct exitlab *lab)
{
    if (!lab)
        return "there is no handle; exitlab_open() gives none when memory runs out";
    if (handle_check(lab) < 0)
        return "this handle belongs to the parent process; open another after fork()";
    return lab->error.message;
}

void exitlab_cancel(struct exitlab *lab)
{
    if (handle_check(lab) == 0 && !lab->open_error.code)
        host_cancel(&lab->host);
}

int exitlab_select(struct exitlab *lab, const char *pattern)
{
    TRY(handle_check(lab));

    size_t before = lab->selection.count;
    int status = catalogue_select(&lab->selection, pattern, &lab->error);

    if (lab->selection.count != before)
        cool(lab);
    return handle_outcome(lab, status);
}

static int change(struct settings *settings, const char *key, const char *value,
                  struct error *error)
{
    if (!*value && settings_parameter(settings, key)) {
        settings_withdraw(settings, key);
        return 0;
    }
    TRY(settings_set(settings, key, value, error));
    return catalogue_check_names(settings, error);
}

int exitlab_set(struct exitlab *lab, const char *key, const char *value)
{
    TRY(handle_check(lab));
    if (!key || !value)
        return error_input(&lab->error, "a setting needs both a key and a value");

    struct settings changed = lab->settings;
    TRY(handle_outcome(lab, change(&changed, key, value, &lab->error)));
    lab->settings = changed;
    cool(lab);
    return 0;
}

int exitlab_reset(struct exitlab *lab)
{
    TRY(handle_check(lab));
    handle_forget(lab, true);
    lab->selection.count = 0;
    lab->settings = settings_default();
    return 0;
}
