#include "bench/studies/common/list.h"

#include "bench/util/parse.h"

#define ENTRY(name) extern const struct study_spec name##_study;
#include "studies.def"
#undef ENTRY

#define ENTRY(name) &name##_study,
const struct study_spec *const studies[] = {
#include "studies.def"
    NULL,
};

int study_find(const char *name, const struct study_spec **study, struct error *error)
{
    const char *names[COUNT_OF(studies)] = {0};

    for (size_t i = 0; studies[i]; i++)
        names[i] = studies[i]->name;

    int index = parse_choice("study", name, names, error);
    TRY(index);
    *study = studies[index];
    return 0;
}
