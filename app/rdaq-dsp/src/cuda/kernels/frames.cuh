// From a batch to windowed frames, taking the levels on the way.
//
// A group of POINTS / 16 threads takes a run of consecutive frames, and thread `lane` the points
// lane + GROUP * i. It keeps them raw in registers, so the overlap with the next frame is a register
// move and only the new hop is loaded, while the current frame is being transformed.
//
// Every thread of a warp must call `begin`, and then `take` and `advance` in turn.

constexpr int NEW_POINTS = 16 * HOP / FRAME;  // of a thread's 16, from one frame to the next
constexpr int OLD_POINTS = 16 - NEW_POINTS;
constexpr u32 POINT_STRIDE = GROUP * SAMPLES_PER_POINT;

// Points of three bytes straddle words. A thread loads the word in which its point ends, and later
// gets the bytes before that from its neighbour, so that nothing waits for memory meanwhile.
constexpr bool STRADDLING = SAMPLE_BYTES == 3 && WORD_BITS == 12;
constexpr u32 OWN_BYTES = 0x7654;

struct Frames {
    const Segments& segments;
    const u32 lane, channel;
    u32 segment = 0;
    Raw raw[16] = {};
    u32 selector = OWN_BYTES;  // a straddling point's bytes, of the neighbour's word and its own
    Levels levels = {};
    bool may_have_clipped = false;

    INLINE Frames(const Segments& segments, u32 lane)
        : segments(segments), lane(lane), channel(blockIdx.y) {}

    // Loads the run's first frame, if it has any.
    INLINE void begin(const Args& args, u32 first, u32 last) {
        if (first < last) load<0>(first);
        assemble<0>();
        selector = OWN_BYTES;
        if (first == 0) count_first_frame(args.carried);
    }

    // Gives the frame that was loaded. With no branch, its conversions and comparisons, which go
    // through slow units, can lie between the multiplications of the first pass. If the frame is
    // not `within` the run, its values mean nothing.
    INLINE void take(float2 (&held)[16], const Args& args, u32 frame, bool within) {
        assemble<OLD_POINTS>();
        Levels hop = {};
        int second_codes = 0;  // one instruction adds two integers
#pragma unroll
        for (int i = 0; i < 16; i++) {
            held[i] = values_of(raw[i]);
            if (i < OLD_POINTS) continue;
            hop.add_sums(raw[i], held[i]);
            second_codes += NARROW_CODES ? second_code(raw[i]) : 0;
        }
        if (NARROW_CODES) hop.sum.y = second_codes;
        const bool counts = within && frame != 0;
        may_have_clipped = counts & is_near_rail(hop);
        levels.add(hop, counts);
        apply_window(held, args.window);
    }

    // Counts that frame's clipping, and starts loading the next.
    INLINE void advance(u32 frame, u32 last) {
        if (may_have_clipped) {
#pragma unroll
            for (int i = OLD_POINTS; i < 16; i++) count_clipping(levels.clipped, afresh(raw[i]));
        }
#pragma unroll
        for (int i = 0; i < OLD_POINTS; i++) raw[i] = raw[i + NEW_POINTS];
        if (frame + 1 < last) load<OLD_POINTS>(frame + 1);
    }

    // Loads this thread's points from FIRST on.
    template <int FIRST>
    INLINE void load(u32 frame) {
        constexpr bool PAIRED = COMPLEX || CHANNELS == 1;
        constexpr u32 ALIGNMENT = STRADDLING ? 4 : !COMPLEX && PAIRED ? POINT_BYTES : 1;
        const u32 start = frame * HOP, mine = afresh(lane) * SAMPLES_PER_POINT;
        const u8* base =
            locate(segments, segment, start + FIRST * POINT_STRIDE) + channel * CHANNEL_BYTES;
        if (start + FRAME <= segments.end[segment] && (u64)base % ALIGNMENT == 0) {
            base += STRADDLING ? (3 * mine + 2) / 4 * 4 : mine * SAMPLE_BYTES;
            selector = 0x765 - 0x111 * ((mine + 1) % 4);
#pragma unroll
            for (int i = FIRST; i < 16; i++) {
                const u32 offset = (i - FIRST) * POINT_STRIDE * SAMPLE_BYTES;
                raw[i] = STRADDLING ? __ldg((const Raw*)(base + offset))
                         : PAIRED   ? load_pair(base, offset)
                                    : join(load_word(base + offset),
                                           load_word(base + offset + SAMPLE_BYTES));
            }
        } else {
            selector = OWN_BYTES;
#pragma unroll
            for (int i = FIRST; i < 16; i++) {
                raw[i] = load_point(segments, segment, start + mine + i * POINT_STRIDE, channel);
            }
        }
    }

    template <int FIRST>
    INLINE void assemble() {
#if WORD_BITS == 12
#pragma unroll
        for (int i = FIRST; STRADDLING && i < 16; i++) {
            raw[i] = __byte_perm(__shfl_up_sync(~0u, raw[i], 1), raw[i], selector);
        }
#endif
    }

    // Whether the new hop must be searched for clipping. Loud complex samples often pass the circle
    // that its peak stands for; Hopper can rule them out in one instruction for each.
    INLINE bool is_near_rail(const Levels& hop) const {
#if ARCHITECTURE >= 90 && __CUDACC_VER_MAJOR__ >= 12 && COMPLEX && WORD_BITS == 16 && CODE_BITS == 16
        u32 nearest = ~0u;  // in each half, 0 for the highest code and 1 for the lowest
#pragma unroll
        for (int i = OLD_POINTS; i < 16; i++) {
            nearest = __viaddmin_u16x2(signed_pair(raw[i]), 0x80018001, nearest);
        }
        return !(nearest & 0xfffe) | !(nearest & 0xfffe0000);
#else
        return hop.may_have_clipped();
#endif
    }

    // Levels of a batch's first frame: all of it but the carry, which earlier batches counted.
    INLINE void count_first_frame(u32 carried) {
#pragma unroll
        for (int i = 0; i < 16; i++) {
            const u32 position = lane * SAMPLES_PER_POINT + i * POINT_STRIDE;
            if (position >= carried) {
                levels.add_point(raw[i]);
            } else if (!COMPLEX && position + 1 == carried) {
#if WORD_BITS <= 16
                levels.add_word(raw[i] >> WORD_BITS);
#else
                levels.add_word(raw[i].y);
#endif
            }
        }
    }

    // The table holds each thread's weights four at a time, so that one load brings them.
    INLINE void apply_window(float2 (&held)[16], const float4* window) {
#pragma unroll
        for (int row = 0; row < 4 * (int)SAMPLES_PER_POINT; row++) {
            const float4 four = reload(window + row * GROUP + lane);
            const float weights[4] = {four.x, four.y, four.z, four.w};
#pragma unroll
            for (int k = 0; k < 4; k++) {
                float2& point = held[(row * 4 + k) / SAMPLES_PER_POINT];
                if (COMPLEX || k % 2 == 0) point.x *= weights[k];
                if (COMPLEX || k % 2 == 1) point.y *= weights[k];
            }
        }
    }
};
