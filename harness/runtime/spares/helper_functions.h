/* Of what the CUDA samples gather under this name, the stopwatch and the standard headers. */
#include <assert.h>
#include <helper_timer.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>
