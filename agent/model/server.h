#pragma once

/* Which llama.cpp server runs the model, and with which arguments. */

#include "agent/add/receipt.h"
#include "agent/login.h"
#include "agent/model/model.h"

/* The installed llama-server, else the container image that suits the hardware. Sets @model's
 * server and in_container, and downloads nothing. */
bool server_choose(Model *model, Login *login, GError **error);

/* Pulls the image if need be, and asks the server what it can do. Sets @model's accelerator and
 * arguments. */
bool server_prepare(Model *model, Say say, GError **error);

/* Whether it keeps pages of other web origins from reading its answers. */
bool server_limits_origins(const Model *model);
