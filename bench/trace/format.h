/* Reads a tracepoint's format description, as tracefs gives it. The text may be malformed. */
#pragma once

#include "vmm/util.h"

/* Where an integer lies in a raw record. All zeroes is a field that is not there. */
struct field {
    uint16_t offset, bytes;
};

/* The number by which perf_event_open() and the records know the tracepoint. */
bool format_id(const char *format, uint64_t *id);

/* False if there is no such field, or if it is no integer. */
bool format_field(const char *format, const char *name, struct field *field);

/* The name of `value` in the print format's symbol table number `table`, counted from 0. */
bool format_symbol(const char *format, unsigned table, uint64_t value, char *name, size_t size);

/* Zero if the field does not lie within the record. */
uint64_t field_read(struct field field, const unsigned char *record, size_t bytes);
