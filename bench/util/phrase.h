/* Short strings that are returned and passed by value, and the spellings of a number. */
#pragma once

struct phrase {
    char text[512];
};

/* As sprintf(). What does not fit is cut off between two UTF-8 characters. */
__attribute__((format(printf, 1, 2))) struct phrase phrase_of(const char *format, ...);

/* Each of these spells NAN as "-". */
typedef struct phrase spelling(double value);
spelling phrase_figure;     /* 12.3 or 1234: the precision of times in tables */
spelling phrase_time;       /* ns, as up to three digits and a unit: 1.2 ms */
spelling phrase_duration;   /* the same with always three digits, for columns: 1.20 ms */
spelling phrase_short;      /* up to three digits: 24.6k */
spelling phrase_ratio;      /* 2.3× */
spelling phrase_number;     /* an integer in full, anything else to six digits */
spelling phrase_whole;      /* rounded to an integer */
spelling phrase_hundredths; /* 1.00 */
spelling phrase_percent;    /* 12.5% */
spelling phrase_change;     /* a percentage, as +12.5% or, if it is large, 2.3× */

/* Two such changes, both in the same form. */
struct phrase phrase_interval(double low, double high);

/* One word as a shell needs it typed. */
struct phrase phrase_quoted(const char *word);
