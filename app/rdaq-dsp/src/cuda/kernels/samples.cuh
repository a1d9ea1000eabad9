// Finding and decoding samples. A batch is a table of segments, the carry and then the blocks,
// that together make one run of positions. Values stay in converter codes; the window table and
// the host apply the scale.

struct Totals;
struct Report;

// Mirrors `Args` in args.rs.
struct Args {
    const float4* window;
    const float4* twiddles;
    const float* limits;
    u64* peaks;
    Totals* totals;
    Report* report;
    u8* target;  // the next carry, or the rows of a split transform
    u64 batch;   // its number
    double share;  // 1 / frames
    u32 frames;
    u32 carried;
    u32 first;  // the work: a range of frames or of positions
    u32 last;
    u32 run;  // consecutive frames for each group of threads
    u32 segments;
    u64 origin[MAX_SEGMENTS];  // the address that position 0 would have in this segment
    u32 end[MAX_SEGMENTS];     // the first position past it
};

struct Segments {
    u64 origin[MAX_SEGMENTS];
    u32 end[MAX_SEGMENTS];
};

// Threads index the table independently, which shared memory serves better than parameters do.
#define SHARE_SEGMENTS(table, args)                                    \
    __shared__ Segments table;                                         \
    for (u32 at = threadIdx.x; at < args.segments; at += blockDim.x) { \
        table.origin[at] = args.origin[at];                            \
        table.end[at] = args.end[at];                                  \
    }                                                                  \
    __syncthreads()

// The first byte of a sample. `segment` is a cursor, so positions must not go backwards.
INLINE const u8* locate(const Segments& segments, u32& segment, u32 position) {
#pragma unroll 1
    while (position >= segments.end[segment]) segment++;
    return (const u8*)(segments.origin[segment] + (u64)position * SAMPLE_BYTES);
}

// A point is what the transform takes as one complex value: I and Q, or two consecutive real
// samples. `Raw` is a point as loaded, in as few registers as will hold it.
constexpr u32 SAMPLES_PER_POINT = COMPLEX ? 1 : 2;
constexpr u32 POINT_BYTES = WORD_BITS / 4;
constexpr u32 CHANNEL_BYTES = SAMPLE_BYTES / CHANNELS;

#if WORD_BITS <= 16
typedef u32 Raw;
// A pair of bytes is extended by its sign, which leaves the second one shift away.
INLINE constexpr Raw join(u32 first, u32 second) {
    return WORD_BITS == 8 ? (short)(first | second << 8) : first | second << WORD_BITS;
}
#else
typedef uint2 Raw;
INLINE Raw join(u32 first, u32 second) { return make_uint2(first, second); }
#endif

INLINE u32 swap_bytes(u32 word) { return __byte_perm(word, 0, 0x0123); }

// One component as stored, except that a double becomes a little-endian float here.
INLINE u32 load_word(const u8* address) {
    if (WORD_BITS <= 12) return __ldg(address);
    if (WORD_BITS == 16) return __ldg((const u16*)address);
    if (WORD_BITS == 32) return __ldg((const u32*)address);
    const uint2 halves = __ldg((const uint2*)address);
    const double value = BIG_ENDIAN_WORDS
                             ? __hiloint2double(swap_bytes(halves.x), swap_bytes(halves.y))
                             : __hiloint2double(halves.y, halves.x);
    return __float_as_uint((float)value);
}

// Two adjacent components, aligned as a pair. `offset` is even.
INLINE Raw load_pair(const u8* base, u32 offset = 0) {
#if WORD_BITS == 8
    return __ldg((const short*)(base + offset));
#elif WORD_BITS == 12
    // Of three bytes, either the first two or the last two are aligned.
    const u32 odd = (u64)base % 2;
    const u32 two = __ldg((const u16*)(base + odd + offset));
    const u32 one = __ldg(base + 2 - 2 * odd + offset);
    return __byte_perm(two, one, odd ? 0x5104 : 0x5410);
#elif WORD_BITS == 64
    return join(load_word(base + offset), load_word(base + offset + 8));
#else
    return __ldg((const Raw*)(base + offset));
#endif
}

// The point that starts at `position`, wherever its samples lie.
INLINE Raw load_point(const Segments& segments, u32& segment, u32 position, u32 channel) {
    const u8* first = locate(segments, segment, position) + channel * CHANNEL_BYTES;
    if (COMPLEX) return load_pair(first);
    const u8* second = locate(segments, segment, position + 1) + channel * CHANNEL_BYTES;
    return join(load_word(first), load_word(second));
}

INLINE uint2 words_of(Raw raw) {
#if WORD_BITS == 8
    return make_uint2(raw, raw >> 8);
#elif WORD_BITS == 12
    if (BIG_ENDIAN_WORDS) raw = swap_bytes(raw) >> 8;
    return BIG_ENDIAN_WORDS ? make_uint2(raw >> 12, raw) : make_uint2(raw, raw >> 12);
#elif WORD_BITS == 16
    if (BIG_ENDIAN_WORDS) raw = __byte_perm(raw, 0, 0x2301);
    return make_uint2(raw, raw >> 16);
#else
    if (WORD_BITS == 32 && BIG_ENDIAN_WORDS) return join(swap_bytes(raw.x), swap_bytes(raw.y));
    return raw;
#endif
}

INLINE bool is_invalid(u32 word) {
    return FLOAT && !(fabsf(__uint_as_float(word)) <= LARGEST_FLOAT);
}

// The shift also discards whatever shares the register above this word.
INLINE int code_of(u32 word) { return (int)((word << SHIFT) ^ FLIP) >> (32 - CODE_BITS); }

INLINE float value_of(u32 word) {
    if (FLOAT) return is_invalid(word) ? 0.0f : __uint_as_float(word);
    return float_of(code_of(word));
}

#if CODE_BITS == WORD_BITS && (WORD_BITS == 8 || WORD_BITS == 16)
INLINE int signed_pair(Raw raw) { return words_of(raw).x ^ join(FLIP >> SHIFT, FLIP >> SHIFT); }
INLINE int second_code(Raw raw) { return signed_pair(raw) >> WORD_BITS; }

INLINE float2 values_of(Raw raw) {
    return make_float2(float_of_low<WORD_BITS>(signed_pair(raw)), float_of(second_code(raw)));
}
#else
INLINE int second_code(Raw raw) { return code_of(words_of(raw).y); }

INLINE float2 values_of(Raw raw) {
    return make_float2(value_of(words_of(raw).x), value_of(words_of(raw).y));
}
#endif
