// Short names, and the few things that take assembly.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

#define INLINE __device__ __forceinline__

// A table load that the compiler may not lift out of the frame loop: there are no registers to
// keep it in, and L1 is as near as a spill would be.
INLINE float4 reload(const float4* address) {
    float4 v;
    asm volatile("ld.global.nc.v4.f32 {%0, %1, %2, %3}, [%4];"
                 : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w) : "l"(address));
    return v;
}

// `value`, such that nothing computed from it is lifted out of the loop either.
INLINE u32 afresh(u32 value) {
    asm volatile("" : "+r"(value));
    return value;
}

INLINE uint2 afresh(uint2 value) { return make_uint2(afresh(value.x), afresh(value.y)); }

// Conversions that stay where they are written, and use the instruction that is named.
INLINE float float_of(int value) {
    float converted;
    asm volatile("cvt.rn.f32.s32 %0, %1;" : "=f"(converted) : "r"(value));
    return converted;
}

// The low 8 or 16 bits, with no shift. This goes through a slower unit, which has time for every
// other word.
template <int BITS>
INLINE float float_of_low(u32 word) {
    float converted;
    if (BITS == 8) asm volatile("cvt.rn.f32.s8 %0, %1;" : "=f"(converted) : "r"(word));
    else asm volatile("cvt.rn.f32.s16 %0, %1;" : "=f"(converted) : "r"(word));
    return converted;
}

// One predicated addition, where the compiler would add and then select.
INLINE void count_if(u32& count, bool condition) {
    asm("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p add.u32 %0, %0, 1; }" : "+r"(count) : "r"((u32)condition));
}

template <u32 THREADS>
INLINE void sync_among() {
    if (THREADS <= 32) __syncwarp(); else __syncthreads();
}

INLINE u64 nanoseconds() {
    u64 now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}
