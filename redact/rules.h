#pragma once

/* What a pattern alone can find, as data. tests/unit/test-redact-rules.c runs the examples. */

#include "redact/scan.h"

#define RULE_LOOK_BACK 80

/* Calls that take a user and then a password, shared by the rules for each. */
#define LOGIN_CALL_TRIGGERS                                                                        \
    "auth=(|auth(|login(|Credential(|Credentials(|getConnection(|authenticate(|Authentication(|PasswordToken(|UserPassword(|AuthenticationToken("
#define LOGIN_CALL                                                                                 \
    ".{0,80}?(?i:auth=?|login|credentials?|getConnection|authenticat(?:e|ion|ionToken)|PasswordToken|UserPassword)\\("
#define DRIVER_CALL_TRIGGERS "mysqli_connect(|mysql_connect(|mysqli(|mysqli->|PDO(|PDO->|DBI->"
#define DRIVER_CALL "(?:\\w{1,20}->(?:__construct|real_connect|connect)|\\w{1,20})\\("
#define ORACLE_TRIGGERS "jdbc:oracle|sqlplus |sqlldr |expdp |impdp |rman "
#define ORACLE "(?:jdbc:oracle:\\w{1,40}:|\\w{1,40} (?:-\\w{1,40} |target ){0,8})"

/* An INSERT up to the value of @column, if that is among its first four. */
#define SQL_SKIP(count, column)                                                                    \
    "(?:[\\w`\"]+, ?){" count "}" column "[`\"]?(?=[,)])[^)]{0,999}+\\) ?values ?\\("              \
    "(?:(?:'[^']*+'|[\\w.()-]++), ?){" count "}"
#define SQL_ROW(column)                                                                            \
    "(?i)insert into \\S+ ?\\((?:" SQL_SKIP("0", column) "|" SQL_SKIP("1", column) "|" SQL_SKIP(   \
        "2", column) "|" SQL_SKIP("3", column) ")"

typedef struct {
    const char *name;
    Kind kind;

    /* Literals in any case, parted by '|'. The pattern is tried where one starts, unless that is
     * inside a word. Its first group that took part, or else all it matched, is the value. What
     * comes before the value must be bounded, or a line of triggers takes quadratic time. */
    const char *triggers;
    const char *pattern;

    /* Examples, one a line. In @masks the value stands in «». So that no scanner takes this file
     * for a leak, {20} stands for twenty random letters and digits, {20x} for hex digits, {20U}
     * for capitals and digits, and {20d} for digits. */
    const char *masks;
    const char *spares;

    bool (*accepts)(Scan *scan, Slice value); /* NULL for any */
    Scope reach;                              /* the last scope it applies to */

    /* The pattern is tried from up to RULE_LOOK_BACK bytes before the trigger, wherever that is. */
    bool looks_back;

    /* For a list: matched again and again where the last match ended. */
    const char *next;
} Rule;

/* Each ends with a rule that has no name. */
extern const Rule secret_rules[];
extern const Rule identifier_rules[];
extern const Rule host_rules[];

/* Returns where to go on from. */
const char *rule_apply(const Rule *rule, Scan *scan, const char *at);
