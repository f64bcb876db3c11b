#include "bench/report/html/topology.h"

#include <stdlib.h>
#include <string.h>

#include "bench/report/heat_map.h"
#include "bench/report/plot.h"
#include "vmm/topology.h"

#define MAX_DIAGRAMS 12
#define MAX_NAMES 6
#define MAX_VCPUS_DRAWN 256
#define MAX_THREADS 16
#define PAGE_WIDTH 1080.0
#define VCPU_WIDTH 50.0
#define VCPU_HEIGHT 32.0
#define TITLE_HEIGHT 20.0
#define LETTER_WIDTH 6.5
#define TEXT_LINE 13.0
#define GAP 5.0

/* A box is the innermost level that holds cores: a socket, die or cluster. */
struct layout {
    struct topology shape;
    const json_t *result;
    uint32_t vcpus, cores_across, boxes_across;
    double core_width, core_height, box_width, box_height;
};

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

static struct phrase box_title(const struct topology *shape, struct position at)
{
    return phrase_of("socket %u%s%s", at.socket,
                     shape->dies > 1 ? phrase_of(", die %u", at.die).text : "",
                     shape->clusters > 1 ? phrase_of(", cluster %u", at.cluster).text : "");
}

static struct layout lay_out(const json_t *result, struct topology shape)
{
    struct layout layout = {shape, result,
                            (uint32_t)min_u64(topology_vcpus(&shape), MAX_VCPUS_DRAWN)};
    uint64_t cores = min_u64(shape.cores, divide_up(layout.vcpus, shape.threads));
    uint64_t boxes = divide_up(layout.vcpus, (uint64_t)shape.cores * shape.threads);
    struct phrase title = box_title(&shape, topology_position(&shape, layout.vcpus - 1));

    layout.core_width = shape.threads * (VCPU_WIDTH + GAP) + 2 * GAP;
    layout.core_height = TITLE_HEIGHT + VCPU_HEIGHT + 2 * GAP;
    layout.cores_across = (uint32_t)min_u64(cores, (uint64_t)(PAGE_WIDTH / layout.core_width));
    layout.box_width = 3 * GAP + fmax(layout.cores_across * layout.core_width,
                                      LETTER_WIDTH * (double)strlen(title.text));
    layout.box_height =
        TITLE_HEIGHT + (double)divide_up(cores, layout.cores_across) * layout.core_height + 2 * GAP;
    layout.boxes_across =
        (uint32_t)min_u64(boxes, (uint64_t)fmax(PAGE_WIDTH / layout.box_width, 1));
    return layout;
}

static void print_box(struct printer *out, const char *look, double x, double y, double width,
                      double height, struct phrase title)
{
    emit(out,
         "<rect class='%s' x='%.0f' y='%.0f' width='%.0f' height='%.0f' rx='4'/>"
         "<text x='%.0f' y='%.0f'>%s</text>",
         look, x, y, width, height, x + GAP, y + TEXT_LINE + 1, title.text);
}

/* Draws a vCPU and, if it is their first, the boxes around it. */
static void print_vcpu(struct printer *out, const struct layout *layout, uint32_t vcpu)
{
    struct position at = topology_position(&layout->shape, vcpu);
    uint32_t box = vcpu / (layout->shape.cores * layout->shape.threads);
    uint32_t box_row = box / layout->boxes_across, core_row = at.core / layout->cores_across;
    double x = 1 + box % layout->boxes_across * layout->box_width,
           y = 1 + box_row * layout->box_height;

    if (!at.core && !at.thread)
        print_box(out, "package", x, y, layout->box_width - 2 * GAP, layout->box_height - 2 * GAP,
                  box_title(&layout->shape, at));
    x += GAP + at.core % layout->cores_across * layout->core_width;
    y += TITLE_HEIGHT + core_row * layout->core_height;
    if (!at.thread)
        print_box(out, "core", x, y, layout->core_width - GAP, layout->core_height - GAP,
                  phrase_of("core %u", at.core));
    x += GAP + at.thread * (VCPU_WIDTH + GAP);
    y += TITLE_HEIGHT;
    emit(out,
         "<rect class='vcpu %s' x='%.0f' y='%.0f' width='%.0f' height='%.0f' rx='3'/>"
         "<text class='mid ink' x='%.0f' y='%.0f'>%u</text>"
         "<text class='mid ink small' x='%.0f' y='%.0f'>%s</text>",
         role_of(layout->result, vcpu), x, y, VCPU_WIDTH, VCPU_HEIGHT, x + VCPU_WIDTH / 2,
         y + TEXT_LINE, vcpu, x + VCPU_WIDTH / 2, y + 2 * TEXT_LINE,
         host_cpu_of(layout->result, vcpu).text);
}

static void print_diagram(struct printer *out, const json_t *result, struct topology shape)
{
    struct layout layout = lay_out(result, shape);
    uint64_t per_row = (uint64_t)shape.cores * shape.threads * layout.boxes_across;

    svg_begin(out, layout.boxes_across * layout.box_width,
              (double)divide_up(layout.vcpus, per_row) * layout.box_height, "topology");
    for (uint32_t vcpu = 0; vcpu < layout.vcpus; vcpu++)
        print_vcpu(out, &layout, vcpu);
    emit(out, "</svg>");
    print_left_out(out, layout.vcpus, topology_vcpus(&shape), "vCPUs");
}

static void print_guest(struct printer *out, const json_t *results)
{
    const json_t *first = json_array_get(results, 0);
    size_t count = json_array_size(results), named = result_in_matrix(first) ? 1 : MAX_NAMES;
    struct topology shape;

    if (!read_shape(json_object_get(first, "config"), &shape))
        return;
    emit(out, "<figure>");
    if (shape.threads <= MAX_THREADS)
        print_diagram(out, first, shape);
    else
        emit(out, "<p>%u threads a core are too many to draw.</p>", shape.threads);
    emit(out, "<figcaption>");
    for (size_t i = 0; i < min_u64(count, named); i++)
        emit(out, "%s%s", i ? ", " : "", result_title(json_array_get(results, i)).text);
    if (count > named)
        emit(out, " and %zu more", count - named);
    emit(out, "</figcaption></figure>\n");
}

/* Groups the results whose diagrams would be the same. */
static bool add_to_guests(json_t *guests, json_t *result, const struct topology *shape)
{
    char *key = NULL;
    size_t size;
    FILE *text = open_memstream(&key, &size);

    if (!text)
        return false;
    fprintf(text, "%u %u %u %u %u", shape->sockets, shape->dies, shape->clusters, shape->cores,
            shape->threads);
    for (uint32_t i = 0; i < min_u64(topology_vcpus(shape), MAX_VCPUS_DRAWN); i++)
        fprintf(text, ",%s%s", role_of(result, i), host_cpu_of(result, i).text);

    bool complete = fclose(text) == 0 && key && group_add(guests, key, result);
    free(key);
    return complete;
}

void html_topologies(struct printer *out, const json_t *results)
{
    json_t *guests = scratch_keep(&out->scratch, json_object());
    struct topology shape;
    size_t count = 0;

    each_item(results, i, result)
        if (result_ok(result) && read_shape(json_at(result, "config"), &shape))
            out->scratch.failed |= !add_to_guests(guests, result, &shape);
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
