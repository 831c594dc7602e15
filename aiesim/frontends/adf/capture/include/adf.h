// A stand-in for ADF that writes down the calls which build a graph. It judges nothing: aiesim reads the record.
// Written from AMD's public guides (UG1079, UG1603) and from public graphs.
#pragma once

#define AIESIM_IMPORT 1
#ifndef __AIE_ARCH__
#define __AIE_ARCH__ 20
#endif
#ifndef __ADF_FRONTEND__
#define __ADF_FRONTEND__ 1
#endif
#ifndef __AIESIM__
#define __AIESIM__ 1
#endif

// Graphs use these without including them.
#include <algorithm>
#include <array>
#include <cassert>
#include <climits>
#include <cmath>
#include <cstring>
#include <fstream>
#include <iostream>
#include <map>
#include <numeric>
#include <set>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

#include "aie_api/aie.hpp"
#include "aiesim/buffers.h"
#include "aiesim/connect.h"
#include "aiesim/constraints.h"
#include "aiesim/interfaces.h"
#include "aiesim/locations.h"
#include "aiesim/names.h"
#include "aiesim/packets.h"
#include "aiesim/refused.h"
#include "aiesim/tiling.h"
