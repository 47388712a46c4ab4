#include "filter/weights.h"
