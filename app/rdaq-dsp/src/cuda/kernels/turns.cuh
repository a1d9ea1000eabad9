// Keeps a frame's first stores to shared memory behind the last loads of the frame before.
//
// From Ampere on, this barrier comes in two halves with a pass between them, so that hardly a
// thread waits. `turn` counts a thread block's frames from 0.

#if ARCHITECTURE >= 80 && TEAM > 32
__shared__ u64 turn_barrier;

// A __syncthreads() must follow.
INLINE void prepare_turns() {
    if (threadIdx.x != 0) return;
    asm volatile("mbarrier.init.shared.b64 [%0], %1;"
                 : : "r"((u32)__cvta_generic_to_shared(&turn_barrier)), "r"(SPECTRUM_THREADS) : "memory");
}

// For turn 0 it asks about the phase before the first, which counts as complete.
INLINE void await_turn(u32 turn) {
    asm volatile("{ .reg .pred done; again: mbarrier.test_wait.parity.shared.b64 done, [%0], %1;"
                 "  @!done bra again; }"
                 : : "r"((u32)__cvta_generic_to_shared(&turn_barrier)), "r"(~turn & 1) : "memory");
}

INLINE void end_turn() {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];"
                 : : "r"((u32)__cvta_generic_to_shared(&turn_barrier)) : "memory");
}
#else
INLINE void prepare_turns() {}
INLINE void await_turn(u32) { sync_among<TEAM>(); }
INLINE void end_turn() {}
#endif
