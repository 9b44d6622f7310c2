#pragma once

/* "SEGV_MAPERR" for a fault's signal and si_code; NULL where it has no name. */
const char *signal_code_name(int signal, int code);
