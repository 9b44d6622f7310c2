#include "cli/question.h"

#include <stdio.h>
#include <termios.h>
#include <unistd.h>

char *question_ask(const char *prompt)
{
    (void)tcflush(STDIN_FILENO, TCIFLUSH);
    (void)printf("\n%s ", prompt);
    (void)fflush(stdout);

    char line[64] = "";
    return g_strdup(fgets(line, sizeof line, stdin) ? g_strstrip(line) : "");
}

bool question_agreed(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *question = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *prompt = g_strconcat(question, " [y/N]", NULL);
    g_autofree char *answer = question_ask(prompt);
    return !g_ascii_strcasecmp(answer, "y") || !g_ascii_strcasecmp(answer, "yes");
}
