/* The build ends each scratchpad image's PTX with a comment for every shared array: this mark, the
 * kernel, the array, its offset, its bytes, and the first and last regions in which it is live. */
#ifndef WM_KERNELS_SCRATCHPAD_LAYOUT_H
#define WM_KERNELS_SCRATCHPAD_LAYOUT_H

#define SCRATCHPAD_LAYOUT_MARK "\n// layout "

#endif
