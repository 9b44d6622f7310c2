#include "report/signal-code.h"

#include <glib.h>
#include <signal.h>

#define CODE(signal, code)                                                                         \
    {                                                                                              \
        signal, code, #code                                                                        \
    }

const char *signal_code_name(int signal, int code)
{
    static const struct {
        int signal;
        int code;
        const char *name;
    } codes[] = {
        CODE(SIGSEGV, SEGV_MAPERR),  CODE(SIGSEGV, SEGV_ACCERR),  CODE(SIGSEGV, SEGV_PKUERR),
        CODE(SIGSEGV, SEGV_MTEAERR), CODE(SIGSEGV, SEGV_MTESERR), CODE(SIGBUS, BUS_ADRALN),
        CODE(SIGBUS, BUS_ADRERR),    CODE(SIGBUS, BUS_OBJERR),    CODE(SIGBUS, BUS_MCEERR_AR),
        CODE(SIGBUS, BUS_MCEERR_AO), CODE(SIGFPE, FPE_INTDIV),    CODE(SIGFPE, FPE_INTOVF),
        CODE(SIGFPE, FPE_FLTDIV),    CODE(SIGFPE, FPE_FLTOVF),    CODE(SIGFPE, FPE_FLTUND),
        CODE(SIGFPE, FPE_FLTRES),    CODE(SIGFPE, FPE_FLTINV),    CODE(SIGILL, ILL_ILLOPC),
        CODE(SIGILL, ILL_ILLOPN),    CODE(SIGILL, ILL_PRVOPC),    CODE(SIGTRAP, TRAP_BRKPT),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++)
        if (codes[i].signal == signal && codes[i].code == code)
            return codes[i].name;
    return code == SI_KERNEL ? "SI_KERNEL" : NULL;
}
