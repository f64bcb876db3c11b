#include "vmm/topology.h"

#include <string.h>

#include "bench/report/html/html.h"
#include "bench/report/parts.h"
#include "bench/report/plot.h"

#define MAX_DIAGRAMS 12
#define MAX_NAMES 6
#define MAX_VCPUS_DRAWN 256

/* False unless the configuration states a shape, and agrees with itself. */
static bool read_shape(const json_t *config, struct topology *shape)
{
    double counts[] = {figure_at(config, "sockets"), fmax(figure_at(config, "dies"), 1),
                       fmax(figure_at(config, "clusters"), 1), figure_at(config, "cores"),
                       figure_at(config, "threads")};
    double vcpus = 1, stated = figure_at(config, "vcpus");

    for (size_t i = 0; i < COUNT_OF(counts); i++)
        vcpus *= counts[i] == floor(counts[i]) ? counts[i] : NAN;
    if (!(vcpus >= 1 && vcpus <= TOPOLOGY_MAX_VCPUS) || (!isnan(stated) && stated != vcpus))
        return false;
    *shape = (struct topology){(uint32_t)counts[0], (uint32_t)counts[1], (uint32_t)counts[2],
                               (uint32_t)counts[3], (uint32_t)counts[4]};
    return true;
}

/* In a matrix, roles and host CPUs change from pair to pair. */
static const char *role_of(const json_t *result, uint32_t vcpu)
{
    each_item(json_at(result, "vcpus"), i, member) {
        const char *role = json_text_at(member, "role");

        if (figure_at(member, "index") == vcpu && !result_in_matrix(result) &&
            (!strcmp(role, "sender") || !strcmp(role, "target")))
            return role;
    }
    return "";
}

static struct phrase host_cpu_of(const json_t *result, uint32_t vcpu)
{
    const json_t *cpu = json_array_get(json_at(result, "config/host_cpus"), vcpu);

    if (!json_is_number(cpu) || result_in_matrix(result))
        return phrase_of("%s", "");
    return phrase_of("on %s", phrase_value(cpu).text);
}

/* A package is the innermost level that holds cores: a socket, die or cluster. */
static void print_diagram(struct printer *out, const json_t *result, const struct topology *shape)
{
    uint32_t drawn = (uint32_t)min_u64(topology_vcpus(shape), MAX_VCPUS_DRAWN);

    emit(out, "<div class='guest' role='group' aria-label='topology'>");
    for (uint32_t vcpu = 0; vcpu < drawn; vcpu++) {
        struct position at = topology_position(shape, vcpu);
        bool ends_core = at.thread + 1 == shape->threads || vcpu + 1 == drawn;

        if (!at.core && !at.thread)
            emit(out, "<div class='package'><p>socket %u%s%s</p>", at.socket,
                 shape->dies > 1 ? phrase_of(", die %u", at.die).text : "",
                 shape->clusters > 1 ? phrase_of(", cluster %u", at.cluster).text : "");
        if (!at.thread)
            emit(out, "<div class='core'><p>core %u</p>", at.core);
        emit(out, "<div class='vcpu %s'>%u<br><small>%s</small></div>", role_of(result, vcpu), vcpu,
             host_cpu_of(result, vcpu).text);
        if (ends_core)
            emit(out, "</div>");
        if (ends_core && (at.core + 1 == shape->cores || vcpu + 1 == drawn))
            emit(out, "</div>");
    }
    emit(out, "</div>");
    print_left_out(out, drawn, topology_vcpus(shape), "vCPUs");
}

static void print_guest(struct printer *out, const json_t *results)
{
    const json_t *first = json_array_get(results, 0);
    size_t count = json_array_size(results), named = result_in_matrix(first) ? 1 : MAX_NAMES;
    struct topology shape;

    if (!read_shape(json_object_get(first, "config"), &shape))
        return;
    emit(out, "<figure>");
    print_diagram(out, first, &shape);
    emit(out, "<figcaption>");
    for (size_t i = 0; i < min_u64(count, named); i++)
        emit(out, "%s%s", i ? ", " : "", result_title(json_array_get(results, i)).text);
    if (count > named)
        emit(out, " and %zu more", count - named);
    emit(out, "</figcaption></figure>\n");
}

/* Results whose diagrams would be the same have the same key. */
static const char *guest_key(const json_t *result, const struct topology *shape)
{
    json_t *key = json_pack("[iiiii]", shape->sockets, shape->dies, shape->clusters, shape->cores,
                            shape->threads);

    for (uint32_t i = 0; i < min_u64(topology_vcpus(shape), MAX_VCPUS_DRAWN); i++)
        json_push(key, json_sprintf("%s%s", role_of(result, i), host_cpu_of(result, i).text));
    return key_of(temporary(key));
}

void html_topologies(struct printer *out, const json_t *results)
{
    json_t *guests = temporary(json_object());
    struct topology shape;
    size_t count = 0;

    each_item(results, i, result)
        if (result_ok(result) && read_shape(json_at(result, "config"), &shape))
            group_add(guests, guest_key(result, &shape), result);
    if (!json_object_size(guests))
        return;
    emit(out,
         "<h3>Topology</h3><p class='soft'>vCPUs, and the host CPU of each where that is fixed. "
         "&ensp;<span class='key c0'></span>sender &ensp;<span class='key c1'></span>target</p>"
         "<div class='figures'>\n");
    each_member(guests, key, group)
        if (count++ < MAX_DIAGRAMS)
            print_guest(out, group);
    emit(out, "</div>\n");
    print_left_out(out, MAX_DIAGRAMS, count, "guests");
}
