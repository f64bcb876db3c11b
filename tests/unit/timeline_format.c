/* The reader of tracepoint descriptions, on every spelling that kernels use and on rubbish. */
#include <stdlib.h>

#include "bench/trace/format.h"
#include "tests/support/test.h"

static const char example[] =
    "name: example\nID: 1635\nformat:\n"
    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
    "\tfield:u64 old_code;\toffset:8;\tsize:8;\tsigned:0;\n"
    "\tfield:unsigned int code;\toffset:16;\tsize:4;\tsigned:0;\n"
    "\tfield:char label[16];\toffset:20;\tsize:16;\tsigned:0;\n"
    "\tfield:u128 wide;\toffset:36;\tsize:16;\tsigned:0;\n\n"
    "print fmt: \"%s %s\", (REC->kind == 1) ? __print_symbolic(REC->code & 0xffff, "
    "{ 0, \"ZERO\" }, { 12, \"HALT\" }, {13, \"PRE_\" \"FIX\" }) : "
    "__print_symbolic(REC->code, { -1, \"invalid\" }, { 0x040 + 14, \"PF excp\" }, "
    "{ (((0x2CUL))), \"WRAPPED\" }, { 7, \"a\\\\b\033\" }, { 99, \"last\" }), "
    "__print_flags(REC->code, \" \", { 0x80, \"FLAG\" })";

static void assert_symbol(unsigned table, uint64_t value, const char *wanted)
{
    char name[16];

    assert_int_equal(format_symbol(example, table, value, name, sizeof(name)), wanted != NULL);
    if (wanted)
        assert_string_equal(name, wanted);
}

TEST(timeline_format_gives_the_id_and_the_integer_fields)
{
    const unsigned char record[20] = {[16] = 0x78, 0x56, 0x34, 0x12};
    struct field field;
    uint64_t id;

    assert_true(format_id(example, &id));
    assert_int_equal(id, 1635);
    assert_true(format_field(example, "code", &field));
    assert_int_equal(field_read(field, record, sizeof(record)), 0x12345678);
    assert_int_equal(field_read(field, record, sizeof(record) - 1), 0);
    assert_false(format_field(example, "ode", &field));
    assert_false(format_field(example, "label", &field));
    assert_false(format_field(example, "wide", &field));
}

TEST(timeline_format_keeps_the_symbol_tables_apart)
{
    char name[3];

    assert_symbol(0, 0, "ZERO");
    assert_symbol(0, 12, "HALT");
    assert_symbol(0, 13, "PRE_FIX");
    assert_symbol(0, 99, NULL);
    assert_symbol(1, 0x4e, "PF excp");
    assert_symbol(1, 0x2c, "WRAPPED");
    assert_symbol(1, 7, "ab");
    assert_symbol(1, 99, "last");
    assert_symbol(1, 1, NULL);
    assert_symbol(1, 0x80, NULL);
    assert_symbol(2, 0, NULL);
    assert_true(format_symbol(example, 0, 12, name, sizeof(name)));
    assert_string_equal(name, "HA");
}

/* Each text has a buffer of its exact size, so that the address sanitizer sees any overrun. */
TEST(timeline_format_survives_cut_and_garbled_text)
{
    static const char rubbish[] = "{}\",;:+()\n 09fx\\\0\377";
    uint64_t seed = 1, id;

    for (int round = 0; round < 5000; round++) {
        size_t length = 1 + test_random(&seed, sizeof(example) - 1);
        char *text = calloc(1, length + 1);
        struct field field;
        char name[8];

        require(text, "out of memory");
        memcpy(text, example, length);
        for (uint64_t flips = test_random(&seed, 12); flips > 0; flips--)
            text[test_random(&seed, length)] = rubbish[test_random(&seed, sizeof(rubbish))];

        format_id(text, &id);
        if (format_field(text, "code", &field))
            assert_in_range(field.bytes, 1, sizeof(uint64_t));
        if (format_symbol(text, round % 2 == 1, round % 2 ? 0x4e : 12, name, sizeof(name))) {
            assert_in_range(strlen(name), 1, sizeof(name) - 1);
            assert_null(strpbrk(name, "\"\\\n"));
        }
        free(text);
    }
}
