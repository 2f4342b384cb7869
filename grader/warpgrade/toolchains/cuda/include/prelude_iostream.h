// The prelude of a file that includes <iostream> anyway.
#pragma once

#include "prelude.h"

#include <iostream>
