# shellcheck shell=bash
# A study in --format mail is the study itself, in 72 columns of ASCII.

mail_is_sendable() {
    LC_ALL=C lacks "$1" '.{73}|[^ -~]'
}

# mail_words FILE: each distinct word, however the lines were broken.
mail_words() { tr -s ' ' '\n' <"$1" | LC_ALL=C sort -u; }

test_mail_of_a_study_says_what_its_table_says() {
    local study
    for study in topology pv-flush ple tlbi fleet; do
        gzip -dc "$ROOT/tests/frozen/saved/$study.json.gz" >study.json
        exitlab show study.json -o table.txt
        expect 0 exitlab show study.json --format mail
        mail_is_sendable out
        sed -n 1,4p out >top
        has top '^- '
        has out '^Measured with exitlab 0.1.0:'
        has out '^How this differs from the original$'
        diff <(mail_words <(sed '/^$/q' table.txt)) <(mail_words <(sed '/^$/q' out))
    done
}

test_mail_cuts_a_wide_table_into_blocks_of_columns() {
    jq -n '{format: "exitlab/1", results: [], study: {title: "Wide", conclusion: ["200\u00b5s", "x" * 100],
        tables: [{title: "t", columns: ["row", (range(5) | "column-number-\(.)-of-five")],
                  rows: [["first", range(5)], ["second", range(10; 15)]]}]}}' >wide.json
    expect 0 exitlab show wide.json --format mail
    mail_is_sendable out
    has out '^  row +column-number-2-of-five +column-number-3-of-five$'
    has out '^  first +0 +1$'
    has out '^  second +12 +13$'
    has out '^  second +14$'
    has out '^- x{70}$'
    has out '^  x{30}$'
}
