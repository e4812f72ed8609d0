/* The handlers that the decoder chooses from. Unless a comment says otherwise, results are in
 * `out` and the other operands in `in`, both as written, with lists flattened. */
#ifndef WM_EMU_HANDLERS_H
#define WM_EMU_HANDLERS_H

#include "emu/program.h"

/* scalar.c */
wm_control wm_run_arithmetic(wm_warp *warp, const wm_op *op, uint32_t mask);
wm_control wm_run_pack(wm_warp *warp, const wm_op *op, uint32_t mask);   /* detail: the parts */
wm_control wm_run_unpack(wm_warp *warp, const wm_op *op, uint32_t mask); /* detail: the parts */
wm_control wm_run_vector_move(wm_warp *warp, const wm_op *op, uint32_t mask);
wm_control wm_run_offset(wm_warp *warp, const wm_op *op, uint32_t mask); /* in[0] + displacement */
wm_control wm_run_space_test(wm_warp *warp, const wm_op *op, uint32_t mask);
wm_control wm_run_clock(wm_warp *warp, const wm_op *op, uint32_t mask);
wm_control wm_run_hint(wm_warp *warp, const wm_op *op, uint32_t mask);

/* vector.c: a faster handler for an arithmetic operation, or NULL. Sets its formula and detail. */
wm_handler wm_vector_handler(wm_op *op, bool wide);

/* half.c: a handler that uses the CPU's own f16 conversions, or NULL. Only for a wide CPU. */
wm_handler wm_half_handler(const wm_op *op);

/* product.c */
wm_handler wm_product_handler(const wm_op *op, bool wide);

/* warpgroup.c: a product's accumulators are also the last of `in`. */
wm_handler wm_group_product_handler(bool wide);
wm_control wm_run_group_wait(wm_warp *warp, const wm_op *op, uint32_t mask); /* or a commit */

/* cluster_barrier.c, remote.c */
wm_control wm_run_cluster_barrier(wm_warp *warp, const wm_op *op, uint32_t mask);
wm_control wm_run_cluster_address(wm_warp *warp, const wm_op *op, uint32_t mask);
wm_control wm_run_signalling_access(wm_warp *warp, const wm_op *op, uint32_t mask);

/* matrix.c: in[0] is the address, and wmma's stride, if it has one, is the last of `in`. */
wm_control wm_run_tile_access(wm_warp *warp, const wm_op *op, uint32_t mask);
wm_control wm_run_fragment_access(wm_warp *warp, const wm_op *op, uint32_t mask);

/* access.c: detail is the bytes that a lane moves. */
wm_control wm_run_load(wm_warp *warp, const wm_op *op, uint32_t mask);
wm_control wm_run_store(wm_warp *warp, const wm_op *op, uint32_t mask);
wm_control wm_run_atomic(wm_warp *warp, const wm_op *op, uint32_t mask);

/* texture.c: in[0] is the object, and `detail` coordinates follow. */
wm_control wm_run_texture(wm_warp *warp, const wm_op *op, uint32_t mask);

/* dense.c: loads and stores, with a quick way through for the usual cases. */
wm_handler wm_dense_handler(const wm_op *op, bool wide);
/* Whether a load's or store's elements are as wide in their slots as in memory, or fill a word
 * with zeros. */
bool wm_moves_plainly(const wm_op *op);

/* control.c */
wm_control wm_run_indexed_branch(wm_warp *warp, const wm_op *op, uint32_t mask);
wm_control wm_run_exit(wm_warp *warp, const wm_op *op, uint32_t mask);
wm_control wm_run_trap(wm_warp *warp, const wm_op *op, uint32_t mask);

/* call.c: in[0] is the callee's address, and the arguments follow. An argument or result that is a
 * variable has an absent slot. */
wm_control wm_run_call(wm_warp *warp, const wm_op *op, uint32_t mask);
wm_control wm_run_return(wm_warp *warp, const wm_op *op, uint32_t mask);

/* runtime.c: the handler of a call to an external function such as vprintf, or NULL. */
wm_handler wm_runtime_handler(const char *function);

/* barrier.c */
wm_control wm_run_barrier(wm_warp *warp, const wm_op *op, uint32_t mask);

/* collective.c: the member mask is the last of `in`. */
wm_handler wm_collective_handler(const wm_op *op, bool wide);
wm_control wm_run_active_mask(wm_warp *warp, const wm_op *op, uint32_t mask);

/* copy.c, bulk.c, tensor.c, mbarrier.c: a tensor's coordinates follow its map in `in`. */
wm_control wm_run_copy(wm_warp *warp, const wm_op *op, uint32_t mask);
wm_control wm_run_copy_commit(wm_warp *warp, const wm_op *op, uint32_t mask);
wm_control wm_run_copy_wait(wm_warp *warp, const wm_op *op, uint32_t mask);
wm_control wm_run_copy_arrive(wm_warp *warp, const wm_op *op, uint32_t mask);
wm_control wm_run_bulk(wm_warp *warp, const wm_op *op, uint32_t mask);
wm_control wm_run_tensor(wm_warp *warp, const wm_op *op, uint32_t mask);
wm_control wm_run_mbarrier(wm_warp *warp, const wm_op *op, uint32_t mask);
wm_control wm_run_mbarrier_wait(wm_warp *warp, const wm_op *op, uint32_t mask);

#endif
