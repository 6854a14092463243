/* From a firing to its run. */
#pragma once

#include "server/service/chore.h"

/* What keeps the job file from running gives a run that has failed, and says why. */
chore_fn firing_launch;
