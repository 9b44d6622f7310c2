#include "report/journal/interpreter.h"

#include <glib.h>

/* Lists are words between spaces. Options of one letter may be bundled, as in `perl -wne`. */
typedef struct {
    const char *names;    /* without a version: "python" stands for python3.11 too */
    const char *suffixes; /* of its scripts */
    const char *code;     /* options and subcommands after which there is no script */
    const char *valued;   /* options that take the rest of the word, or else the next word */
    const char *attached; /* options that take only the rest of the word */
    const char *flags;    /* long options and subcommands that take nothing */
    const char *module;   /* options that name a module */
    const char *file;     /* options that name the script */
    bool runs_classes;    /* one dash starts a long option, and the operand may be a class */
} Interpreter;

static const Interpreter interpreters[] = {
    {
        .names = "python pypy platform-python",
        .suffixes = ".py .pyc .pyw .pyz",
        .code = "-c",
        .valued = "-W -X -Q --check-hash-based-pycs --jit",
        .module = "-m",
    },
    {
        .names = "perl",
        .suffixes = ".pl .t",
        .code = "-e -E",
        .valued = "-I",
        .attached = "-M -m -i -F -x -C -d -D -V",
    },
    {
        .names = "ruby",
        .suffixes = ".rb",
        .code = "-e",
        .valued = "-I -r -C -E --encoding --enable --disable",
        .attached = "-F -i -x -W -K",
        .flags = "--jit --yjit --verbose --disable-gems",
    },
    {
        .names = "node nodejs bun deno electron",
        .suffixes = ".js .mjs .cjs .ts .mts .jsx .tsx .asar",
        .code = "-e -p --eval --print eval repl exec",
        .valued = "-r -C -c --require --import --loader --experimental-loader --conditions --title "
                  "--env-file --config --input-type --preload",
        .flags = "run serve inspect --inspect --inspect-brk --expose-gc --no-warnings --no-sandbox "
                 "--enable-source-maps --abort-on-uncaught-exception --watch",
    },
    {
        .names = "sh bash dash ash zsh ksh mksh",
        .suffixes = ".sh .bash .zsh",
        .code = "-c -s",
        .valued = "-o -O +o +O --rcfile --init-file",
        .flags = "--norc --noprofile --posix --login",
    },
    {
        .names = "fish",
        .suffixes = ".fish",
        .code = "-c -C --command --init-command",
        .valued = "-d -o -p -f",
    },
    {
        .names = "php",
        .suffixes = ".php .phar",
        .code = "-r -B -R -E -S -a -- --run",
        .valued = "-c -d -z -t --define --php-ini",
        .file = "-f -F --file",
    },
    {.names = "lua luajit", .suffixes = ".lua", .code = "-e", .valued = "-l -j", .attached = "-O"},
    {
        .names = "gjs gjs-console cjs cjs-console",
        .suffixes = ".js .mjs",
        .code = "-c --command",
        .valued = "-I --include-path",
        .flags = "--module",
    },
    {.names = "tclsh", .suffixes = ".tcl", .code = "-e"},
    {.names = "guile", .suffixes = ".scm", .code = "-c --", .valued = "-L -C -l -e -x"},
    {
        .names = "julia",
        .suffixes = ".jl",
        .code = "-e -E --eval --print",
        .valued = "-t -p -L -J -C --threads --procs --load",
        .attached = "-O -g",
        .flags = "--project",
    },
    {.names = "R", .suffixes = ".R .r", .code = "-e --args", .file = "-f --file"},
    {.names = "mono mono-sgen dotnet", .suffixes = ".exe .dll", .flags = "exec --debug"},
    {
        .names = "java",
        .suffixes = ".jar .war .java",
        .valued = "-cp -classpath --class-path -p --module-path --upgrade-module-path --source "
                  "--add-modules --add-opens --add-exports --add-reads --patch-module "
                  "--limit-modules --enable-native-access",
        .flags = "--enable-preview",
        .module = "-m --module",
        .file = "-jar",
        .runs_classes = true,
    },
    {
        .names = "ld-linux-x86-64.so ld-linux-aarch64.so ld-linux.so",
        .valued = "--library-path --preload --audit --argv0",
        .flags = "--inhibit-cache",
    },
};

static bool is_listed(const char *list, const char *word, size_t length)
{
    while (list && *list) {
        size_t size = strcspn(list, " ");
        if (size == length && strncmp(list, word, length) == 0)
            return true;
        list += size + (list[size] == ' ');
    }
    return false;
}

static const Interpreter *find_interpreter(const char *program)
{
    /* Drops the version of python3.13t, guile-3.0 and perl5.36-x86_64-linux-gnu. */
    size_t length = g_str_has_prefix(program, "ld-linux") ? strlen(program) - 1
                                                          : strcspn(program, "0123456789");
    if (g_str_has_suffix(program, "-config") || strstr(program, "-fpm"))
        return NULL;
    while (length > 0 && program[length] && strchr("-.", program[length - 1]))
        length--;
    /* sha256sum, node2nix and lua2c are programs in their own right. */
    const char *rest = program + length + strspn(program + length, "-.0123456789");
    if (*rest && !is_listed("t d m td", rest, strlen(rest)) && !strstr(rest, "linux"))
        return NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(interpreters); i++)
        if (is_listed(interpreters[i].names, program, length))
            return &interpreters[i];
    return NULL;
}

typedef enum {
    STEP_ON,       /* the word is dealt with */
    STEP_OVER,     /* and so is the next */
    STEP_DOUBTFUL, /* the next may be its value */
    STEP_DONE,
} Step;

/* @value is what was joined to the option, or NULL. */
static Step take_option(const Interpreter *interpreter, const char *option, size_t length,
                        const char *value, const char *next, Script *script)
{
    bool is_file = is_listed(interpreter->file, option, length);
    if (is_file || is_listed(interpreter->module, option, length)) {
        *script = (Script){value ? value : next, is_file};
        return STEP_DONE;
    }
    if (is_listed(interpreter->code, option, length))
        return STEP_DONE;
    if (is_listed(interpreter->valued, option, length))
        return value ? STEP_ON : STEP_OVER;
    if (is_listed(interpreter->flags, option, length) ||
        is_listed(interpreter->attached, option, length))
        return STEP_ON;
    return STEP_DOUBTFUL;
}

static Step take_options(const Interpreter *interpreter, const char *word, const char *next,
                         Script *script)
{
    if (word[1] == '-' || interpreter->runs_classes) {
        size_t length = strcspn(word, "=");
        const char *value = word[length] ? word + length + 1 : NULL;
        Step step = take_option(interpreter, word, length, value, next, script);
        bool is_complete = value || word[1] != '-' || length == 2;
        return step == STEP_DOUBTFUL && is_complete ? STEP_ON : step;
    }
    for (const char *letter = word + 1; *letter; letter++) {
        const char option[] = {word[0], *letter, '\0'};
        Step step =
            take_option(interpreter, option, 2, letter[1] ? letter + 1 : NULL, next, script);
        if (step != STEP_DOUBTFUL)
            return step;
    }
    return STEP_ON;
}

static bool has_suffix(const Interpreter *interpreter, const char *word)
{
    const char *dot = strrchr(word, '.');
    return dot && is_listed(interpreter->suffixes, dot, strlen(dot));
}

static Script find_script(const Interpreter *interpreter, char *const *words)
{
    Script script = {0};
    bool doubtful = false;
    for (; *words; words++) {
        const char *word = *words;
        size_t length = strlen(word);
        if (g_str_equal(word, "-") || (*word != '-' && is_listed(interpreter->code, word, length)))
            break;

        if (*word && strchr("-+", *word)) {
            Step step = take_options(interpreter, word, words[1], &script);
            if (step == STEP_DONE || (step == STEP_OVER && !*++words))
                break;
            doubtful = step == STEP_DOUBTFUL;
        } else if (has_suffix(interpreter, word)) {
            return (Script){word, true};
        } else if (doubtful || *word == '@') {
            /* The value of an unknown option, or a file of options: what follows is unknown. */
            break;
        } else if (!is_listed(interpreter->flags, word, length)) {
            return (Script){word, !interpreter->runs_classes};
        }
    }
    return script;
}

static bool looks_like_name(const Script *script)
{
    if (!*script->word || g_str_has_prefix(script->word, "/dev/") ||
        g_str_has_prefix(script->word, "/proc/"))
        return false;
    if (script->is_file)
        return !strstr(script->word, "://") && !g_str_has_prefix(script->word, "data:");
    return !script->word[strspn(script->word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.$/-")];
}

bool interpreter_find_script(const char *program, char *const *arguments, Script *script)
{
    const Interpreter *interpreter = find_interpreter(program);
    if (!interpreter)
        return false;

    *script = (Script){0};
    if (!arguments || !arguments[0])
        return true;
    /* A process that has written a title over its arguments has left none to go by. */
    g_autofree char *called = g_path_get_basename(arguments[0]);
    if (find_interpreter(called) != interpreter)
        return true;

    Script found = find_script(interpreter, arguments + 1);
    if (found.word && looks_like_name(&found))
        *script = found;
    return true;
}
