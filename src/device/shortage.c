#include "device/opencl.h"
